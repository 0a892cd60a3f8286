#include <fmt/format.h>

#include <filesystem>

#include "app/open_state.h"
#include "app/pipeline.h"
#include "connectors/clock.h"
#include "connectors/files/file_sink.h"
#include "connectors/files/item_file.h"
#include "connectors/files/log_source.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

void refuse_to_overwrite_input(const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.all("LOG");
  inputs.push_back(arguments.text("--items"));
  inputs.push_back(arguments.text("--config"));
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, arguments.text("--out"), missing)) {
      throw UsageError(fmt::format("--out would overwrite the input {}; name another file", input));
    }
  }
}

// `read_so_far` gives the progress and its total, which is 0 if unknown.
void replay_source(const Arguments& arguments, Source& source, const std::vector<Event>& items,
                   const std::function<std::pair<std::uint64_t, std::uint64_t>()>& read_so_far) {
  OpenState state(arguments, arguments.has("--state") ? StateAccess::kCreate : StateAccess::kScratch,
                  OpenState::kArguments);
  FileSink sink(arguments.text("--out"));
  Pipeline pipeline(source, *state.engine, sink, state.workers, state.settings.max_batch_records);
  if (!items.empty()) pipeline.apply({items, 0});
  std::uint64_t records = 0;
  while (const std::uint64_t read = pipeline.round()) {
    records += read;
    const auto [done, total] = read_so_far();
    state.progress.show("replaying", total > 0 ? done : records, total);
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
  log_info(fmt::format("Replayed {} records in {:.1f} s ({}/s): {} users, {} items, {} cells; {} lists{}.",
                       with_commas(records), seconds,
                       with_commas(static_cast<std::uint64_t>(static_cast<double>(records) / seconds)),
                       with_commas(stats.users), with_commas(stats.items), with_commas(stats.cells),
                       with_commas(pipeline.published_lists()),
                       arguments.has("--out")     ? " written"
                       : arguments.has("--state") ? ""
                                                  : " (add --out or --state to keep them)"));
}

ExitStatus replay(const Arguments& arguments) {
  if (!arguments.has("LOG")) throw UsageError("name a log file, or - for stdin");
  refuse_to_overwrite_input(arguments);
  const ItemFile items = arguments.has("--items") ? read_item_file(arguments.text("--items")) : ItemFile();
  LogSource source(arguments.all("LOG"), arguments.settings.input, arguments.settings.engine.types, wall_clock());
  replay_source(arguments, source, items.events, [&] { return std::pair(source.bytes_read(), source.bytes_total()); });
  if (source.rejected() > 0) log_warning(source.summary());
  return source.rejected() + items.rejected > 0 ? kRowsRejected : kDone;
}

const CommandRegistration kReplay({
    "replay",
    "Run log files through the engine, without a broker",
    "freshet replay ratings.csv --state state --out lists.jsonl",
    {{"LOG", "", "JSON Lines or delimited files, plain or gzip; - for stdin", Parameter::kAnyNumber},
     {"--state", "DIR", "Add to this state, or create it; without it, nothing is kept"},
     {"--out", "FILE", "Write the records that would be published; - for stdout"},
     {"--items", "FILE", "Titles and tags to load first"},
     allow_discard_parameter()},
    replay,
});

}  // namespace
}  // namespace freshet
