#include <fmt/format.h>

#include <filesystem>

#include "app/cli/open_state.h"
#include "app/cli/time_range.h"
#include "app/commands/jobs.h"
#include "app/messages/dropped_events.h"
#include "app/messages/log_use.h"
#include "app/service/catalogue.h"
#include "app/service/user_attributes.h"
#include "connectors/common/clock.h"
#include "connectors/common/read_ahead.h"
#include "connectors/files/file_sink.h"
#include "connectors/files/item_file.h"
#include "connectors/files/log_source.h"
#include "connectors/kafka/range_source.h"
#include "connectors/sorting/sorted_log.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::uint64_t kRecordsBetweenProgress = 4096, kRecordsWorthMoreCores = 500'000;

// Sort on the state's disk, which has room for the log. The temporary folder may be in memory.
std::filesystem::path sorting_folder(const Arguments& arguments) {
  if (!arguments.has("--state")) return {};
  std::error_code missing;
  std::filesystem::path folder = std::filesystem::absolute(arguments.text("--state"), missing);
  while (folder.has_relative_path() && !std::filesystem::is_directory(folder, missing)) folder = folder.parent_path();
  return folder;
}

bool holds_files(const std::string& folder) {
  std::error_code missing;
  return !std::filesystem::is_empty(folder, missing) && !missing;
}

void log_summary(const Arguments& arguments, const EngineStats& stats, std::uint64_t records, const Pipeline& pipeline,
                 double seconds) {
  log_info(fmt::format("Replayed {} in {:.1f} s ({}/s): {}, {}, {}{}.", counted(records, "record"), seconds,
                       with_commas(static_cast<std::uint64_t>(static_cast<double>(records) / seconds)),
                       counted(stats.users, "user"), counted(stats.items, "item"), counted(stats.cells, "cell"),
                       arguments.has("--out")     ? "; " + counted(pipeline.published_lists(), "list") + " written"
                       : arguments.has("--state") ? ""
                                                  : " (add --out or --state to keep the result)"));
  if (const RoundTimes& rounds = pipeline.round_times(); records >= kRecordsWorthMoreCores) {
    log_info(fmt::format("Only one thread had work for {:.0f}% of the {:.1f} s that the rounds took.",
                         100 * rounds.serial_seconds / rounds.seconds, rounds.seconds));
  }
  warn_of_dropped_events(stats, {}, arguments.settings.engine.window);
}

struct Share {
  std::uint64_t done = 0, total = 0;  // A total of 0 is unknown.
};

// Returns the number of rejected records.
template <class Log>
std::uint64_t replay_log(std::optional<OpenState>& state, const Arguments& arguments, Log& log,
                         const std::vector<Event>& items, const std::vector<Event>& users,
                         const std::function<void()>& after_reading,
                         const std::function<Share(std::uint64_t records)>& read_so_far) {
  const Input input = arguments.has("--brokers") ? Input::kTopicRange
                      : arguments.has("LOG")     ? Input::kFiles
                                                 : Input::kNone;
  ProgressLine progress;
  // Open an existing state first, so that it can refuse the settings before the log is read. A new state is created
  // later, once the log has proved usable.
  if (!state && holds_files(arguments.text("--state")))
    state.emplace(arguments, StateAccess::kCreate, OpenState::kArguments, input);
  FileSink sink(arguments.text("--out"));

  LogUse use(arguments.settings);
  std::uint64_t records = 0;
  SortedLog sorted(log, arguments.settings.memory_shares(input == Input::kTopicRange, /*with_sorting=*/true).sort_bytes,
                   sorting_folder(arguments), [&](const Batch& record) {
                     use.note(record);
                     if (++records % kRecordsBetweenProgress != 0) return true;
                     const Share share = read_so_far(records);
                     progress.show("reading", share.total > 0 ? share.done : records, share.total);
                     return true;
                   });
  progress.clear();
  after_reading();
  if (log.rejected() > 0) log_warning(log.summary());
  use.require_some(records, log.rejected(), "stored");

  if (!state) {
    state.emplace(arguments, arguments.has("--state") ? StateAccess::kCreate : StateAccess::kScratch,
                  OpenState::kArguments, input);
  }
  ReadAhead ahead(sorted);
  Pipeline pipeline(ahead, *state->engine, sink, state->workers, state->settings.max_batch_records,
                    arguments.has("--out") ? Lists::kNow : Lists::kLater);
  apply_catalogue(items, *state->engine, pipeline, arguments.has("--allow-discard"));
  apply_user_attributes(users, *state->engine, pipeline);
  for (std::uint64_t done = 0; done < records; done += pipeline.round()) progress.show("replaying", done, records);
  pipeline.settle();
  sink.flush();
  // Check the rules only now, because the log's own `item` events may add the attributes that they name.
  state->engine->check_rules(state->engine->settings().scenarios);
  // This is the only checkpoint, so an interrupted replay leaves the state unchanged.
  if (arguments.has("--state")) {
    state->engine->metadata().erase(kOutputTopicKey);
    state->close();
  }
  progress.clear();
  log_catalogue_match(items, *state->engine);
  log_undescribed_items(*state->engine);
  for (const std::string& warning : state->engine->reader().rule_warnings()) log_warning(warning);
  log_summary(arguments, state->engine->stats(), records, pipeline, progress.seconds());
  return log.rejected();
}

}  // namespace

ExitStatus replay_into(std::optional<OpenState>& state, const Arguments& arguments,
                       const std::function<void()>& after_reading) {
  if (arguments.text("--out").ends_with(".gz")) throw UsageError("--out writes plain text; use --out - | gzip");
  const bool has_table = arguments.has("--items") || arguments.has("--users");
  if (arguments.has("LOG") ? arguments.has("--brokers") : !arguments.has("--brokers") && !has_table)
    throw UsageError("name either log files (- for stdin) or --brokers");
  const TimeRange range = time_range_from(arguments);
  arguments.refuse_to_overwrite_input("--out");
  const Settings& settings = arguments.settings;
  const ItemFile items = arguments.read_items();
  const UserFile users = arguments.read_users();
  std::uint64_t rejected = items.rejected + users.rejected;
  if (arguments.has("--brokers")) {
    RangeSource source({arguments.text("--brokers"), settings.kafka, settings.memory_shares().kafka_bytes}, range,
                       settings.input, settings.engine.types, wall_clock(), settings.items);
    rejected += replay_log(state, arguments, source, items.events, users.events, after_reading,
                           [total = source.total()](std::uint64_t records) {
                             return Share{records, total};
                           });
    if (source.total() == 0)
      log_warning("no record was in range; --from and --to go by Kafka's timestamps, not the events' own times");
  } else {
    LogSource source(arguments.all("LOG"), settings.input, settings.engine.types, wall_clock());
    rejected += replay_log(state, arguments, source, items.events, users.events, after_reading, [&](std::uint64_t) {
      return Share{source.bytes_read(), source.bytes_total()};
    });
  }
  return rejected > 0 ? kRowsRejected : kDone;
}

namespace {

ExitStatus replay(const Arguments& arguments) {
  std::optional<OpenState> state;
  const ExitStatus status = replay_into(state, arguments, [] {});
  // The process ends here, and freeing a large engine record by record would take seconds.
  std::ignore = state->engine.release();  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
  return status;
}

const CommandRegistration kReplay({
    "replay",
    "Run log files, or a time range of the input topic, through the engine in time order",
    "freshet replay ratings.csv --state state --out lists.jsonl",
    {{"LOG", "", "JSON Lines or delimited files, plain, gzip or zstd; - for stdin", Parameter::kAnyNumber},
     {"--state", "DIR", "Add to this state, or create it; without it, nothing is kept"},
     {"--out", "FILE", "Write the records that would be published; - for stdout"},
     {"--brokers", "HOST:PORT", "Read the input topic in place of files; nothing is committed or published"},
     {"--from", "TIME", "With --brokers: the first record timestamp to read"},
     {"--to", "TIME", "With --brokers: the first one to leave out"},
     {"--items", "FILE", "A catalogue to load first"},
     users_parameter(),
     allow_discard_parameter()},
    replay,
});

}  // namespace
}  // namespace freshet
