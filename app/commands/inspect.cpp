#include <chrono>
#include <cstdio>

#include "app/command.h"
#include "app/inspection/report.h"

namespace freshet {
namespace {

ExitStatus run_inspect(const Arguments& arguments) {
  const std::size_t max_records = arguments.count("--sample", 10'000, 1, 1'000'000);
  const Time now = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const std::unique_ptr<Sample> sample = sample_file(arguments.text("LOG"), max_records);
  std::fputs(inspection_report(*sample, arguments.setting_values, now).c_str(), stdout);
  return kDone;
}

const CommandRegistration kInspectCommand({
    "inspect",
    "Show how a log is read, what would be rejected, and the settings that would mend it",
    "freshet inspect export.csv",
    {{"LOG", "FILE", "A log file, or - for stdin", Parameter::kRequired},
     {"--sample", "N", "How many records to look at (default: 10000)"}},
    run_inspect,
});

}  // namespace
}  // namespace freshet
