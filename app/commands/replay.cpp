#include <fmt/format.h>

#include "app/open_state.h"
#include "app/service/catalogue.h"
#include "connectors/clock.h"
#include "connectors/files/file_sink.h"
#include "connectors/files/item_file.h"
#include "connectors/files/log_source.h"
#include "connectors/formats/timestamps.h"
#include "connectors/kafka/range_source.h"
#include "connectors/read_ahead.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

struct Share {
  std::uint64_t done = 0, total = 0;  // A total of 0 is unknown.
};

void replay_source(const Arguments& arguments, Source& source, const std::vector<Event>& items,
                   const std::function<Share(std::uint64_t records)>& read_so_far) {
  OpenState state(arguments, arguments.has("--state") ? StateAccess::kCreate : StateAccess::kScratch,
                  OpenState::kArguments, /*with_kafka=*/arguments.has("--brokers"));
  FileSink sink(arguments.text("--out"));
  std::uint64_t records = 0;
  Share share;
  ReadAhead ahead(source, [&] { share = read_so_far(records); });
  Pipeline pipeline(ahead, *state.engine, sink, state.workers, state.settings.max_batch_records);
  apply_catalogue(items, *state.engine, pipeline);
  while (const std::uint64_t read = pipeline.round()) {
    records += read;
    state.progress.show("replaying", share.total > 0 ? share.done : records, share.total);
  }
  pipeline.settle();
  sink.flush();
  // The one checkpoint: a replay that is cut short leaves the state as it was.
  if (arguments.has("--state")) {
    state.engine->bookmarks().erase(kOutputBookmark);
    state.close();
  }
  state.progress.clear();
  const EngineStats stats = state.engine->stats();
  const double seconds = state.progress.seconds();
  log_info(fmt::format("Replayed {} in {:.1f} s ({}/s): {}, {}, {}; {}{}.", counted(records, "record"), seconds,
                       with_commas(static_cast<std::uint64_t>(static_cast<double>(records) / seconds)),
                       counted(stats.users, "user"), counted(stats.items, "item"), counted(stats.cells, "cell"),
                       counted(pipeline.published_lists(), "list"),
                       arguments.has("--out")     ? " written"
                       : arguments.has("--state") ? ""
                                                  : " (add --out or --state to keep them)"));
}

TimeRange time_range_from(const Arguments& arguments) {
  TimeRange range;
  if (arguments.has("--from")) range.from = parse_time_flag("--from", arguments.text("--from"));
  if (arguments.has("--to")) range.to = parse_time_flag("--to", arguments.text("--to"));
  if (range.from && range.to && *range.from >= *range.to) throw UsageError("--from must lie before --to");
  return range;
}

ExitStatus replay(const Arguments& arguments) {
  if (arguments.text("--out").ends_with(".gz")) throw UsageError("--out writes plain text; use --out - | gzip");
  if (arguments.has("LOG") ? arguments.has("--brokers") : !arguments.has("--brokers") && !arguments.has("--items"))
    throw UsageError("name either log files (- for stdin) or --brokers");
  if (!arguments.has("--brokers") && (arguments.has("--from") || arguments.has("--to")))
    throw UsageError("--from and --to go with --brokers");
  arguments.refuse_to_overwrite_input("--out");
  const Settings& settings = arguments.settings;
  const ItemFile items = arguments.has("--items") ? read_item_file(arguments.text("--items")) : ItemFile();
  const auto status_of = [&](const auto& source) {
    if (source.rejected() > 0) log_warning(source.summary());
    return source.rejected() + items.rejected > 0 ? kRowsRejected : kDone;
  };
  if (arguments.has("--brokers")) {
    RangeSource source({.brokers = arguments.text("--brokers"), .settings = settings.kafka}, time_range_from(arguments),
                       settings.input, settings.engine.types, wall_clock());
    replay_source(arguments, source, items.events, [total = source.total()](std::uint64_t records) {
      return Share{records, total};
    });
    if (source.total() == 0)
      log_warning("no record was in range; --from and --to go by Kafka's timestamps, not the events' own times");
    return status_of(source);
  }
  LogSource source(arguments.all("LOG"), settings.input, settings.engine.types, wall_clock());
  replay_source(arguments, source, items.events, [&](std::uint64_t) {
    return Share{source.bytes_read(), source.bytes_total()};
  });
  return status_of(source);
}

const CommandRegistration kReplay({
    "replay",
    "Run log files, or a time range of the input topic, through the engine",
    "freshet replay ratings.csv --state state --out lists.jsonl",
    {{"LOG", "", "JSON Lines or delimited files, plain or gzip; - for stdin", Parameter::kAnyNumber},
     {"--state", "DIR", "Add to this state, or create it; without it, nothing is kept"},
     {"--out", "FILE", "Write the records that would be published; - for stdout"},
     {"--brokers", "HOST:PORT", "Read the input topic in place of files; nothing is committed or published"},
     {"--from", "TIME", "With --brokers: the first record timestamp to read"},
     {"--to", "TIME", "With --brokers: the first one to leave out"},
     {"--items", "FILE", "Titles and tags to load first"},
     allow_discard_parameter()},
    replay,
});

}  // namespace
}  // namespace freshet
