#include <cstdio>

#include "app/cli/command.h"
#include "app/cli/time_range.h"
#include "app/inspection/report.h"
#include "connectors/common/clock.h"
#include "connectors/kafka/range_source.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

std::unique_ptr<Sample> sample_input_topics(const Arguments& arguments, const TimeRange& range, std::size_t max_records,
                                            Time now) {
  const Settings& settings = arguments.settings;
  RangeSource source({arguments.text("--brokers"), settings.kafka}, range, settings.input, settings.engine.types, now);
  std::vector<SampledRecord> records;
  std::size_t bytes = 0;
  const auto keep = [&](const InputRecord& record, const std::string& origin) {
    records.push_back(
        {origin, std::optional<std::string>(record.key), std::optional<std::string>(record.value), record.timestamp});
    bytes += record.key.value_or("").size() + record.value.value_or("").size();
  };
  while (records.size() < max_records && bytes < kMaxSampleBytes && source.read_raw(keep)) {
  }
  return sample_of(std::move(records));
}

ExitStatus run_inspect(const Arguments& arguments) {
  if (arguments.has("LOG") == arguments.has("--brokers")) throw UsageError("give either a LOG or --brokers");
  const TimeRange range = time_range_from(arguments);
  const std::size_t max_records = arguments.count("--sample", 10'000, 1, 1'000'000);
  const Time now = wall_clock();
  const std::unique_ptr<Sample> sample = arguments.has("LOG") ? sample_file(arguments.text("LOG"), max_records)
                                                              : sample_input_topics(arguments, range, max_records, now);
  std::fputs(inspection_report(*sample, arguments.setting_values, now).c_str(), stdout);
  return kDone;
}

const CommandRegistration kInspectCommand({
    "inspect",
    "Show how a log or a topic is read, what would be rejected, and the settings that would mend it",
    "freshet inspect --brokers localhost:9092 --set kafka.input=clicks",
    {{"LOG", "FILE", "A log file, or - for stdin"},
     {"--brokers", "B", "Read the input topic instead; nothing is committed or published"},
     {"--from", "TIME", "Start the topic's sample at this time (default: its oldest record)"},
     {"--sample", "N", "How many records to look at (default: 10000)"}},
    run_inspect,
});

}  // namespace
}  // namespace freshet
