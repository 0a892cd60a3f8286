#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "app/command.h"
#include "app/evaluation/floors.h"
#include "app/evaluation/report.h"
#include "app/progress.h"
#include "connectors/clock.h"
#include "connectors/files/log_source.h"
#include "engine/base/errors.h"

namespace freshet::evaluation {
namespace {

// A survey makes a dozen passes.
constexpr std::size_t kEventsOfASurvey = 100'000;

Protocol protocol_from(const Arguments& arguments) {
  const Protocol protocol{arguments.has("--leave-one-out"), arguments.count("--negatives", 0, 1, 1000),
                          arguments.count("--epochs", 0, 0, 10'000), arguments.settings.engine.recommend.k};
  if (!protocol.leave_one_out && (arguments.has("--negatives") || arguments.has("--epochs")))
    throw UsageError("--negatives and --epochs go with --leave-one-out");
  return protocol;
}

std::vector<Floor> floors_from(const Arguments& arguments, const std::vector<Alternatives>& compared) {
  const std::vector<std::string> flags = arguments.all("--fail-under");
  const auto sways_choices = [](const Alternatives& each) { return each.sways(Task::kChoices); };
  if (!flags.empty() && !compared.empty() && std::ranges::none_of(compared, sways_choices))
    throw UsageError(
        "--fail-under judges next choices, and what is compared sways only ratings; leave one of them out");
  return {flags.begin(), flags.end()};
}

void write_page(const std::string& path, const std::string& html, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  if (!(file << html << std::flush)) throw FatalError(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

// Before the work, which may take minutes.
void check_page_path(const Arguments& arguments) {
  const std::string path = arguments.text("--report");
  arguments.refuse_to_overwrite_input("--report");
  std::error_code missing;
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path, missing));
  write_page(path, "", std::ios::app);
  if (!existed) std::filesystem::remove(path);
}

ExitStatus evaluate(const Arguments& arguments) {
  if (!arguments.has("LOG")) throw UsageError("name a log file, or - for stdin");
  const Protocol protocol = protocol_from(arguments);
  const std::vector<Alternatives> compared = parse_alternatives(arguments.all("--compare"));
  const std::vector<Floor> floors = floors_from(arguments, compared);
  if (arguments.has("--report")) check_page_path(arguments);
  SettingValues base = arguments.setting_values;
  admit_compared_types(compared, base);
  const Settings settings = Settings::from(base);
  const bool surveys = compared.empty() && floors.empty() && !base.contains("recommend.model");
  const std::size_t last = arguments.count("--last", surveys ? kEventsOfASurvey : UINT32_MAX, 1, UINT32_MAX);

  ProgressLine progress;
  const MemoryShares shares = settings.memory_shares(/*with_kafka=*/false);
  const std::size_t log_bytes = shares.engine_bytes / 2;
  LogSource source(arguments.all("LOG"), settings.input, settings.engine.types, wall_clock());
  const auto show_reading = [&] { progress.show("reading", source.bytes_read(), source.bytes_total()); };
  const Evaluation evaluation(read_timeline(source, last, log_bytes, show_reading), settings.engine.types, protocol);
  progress.clear();
  if (source.rejected() > 0) log_warning(source.summary());
  if (evaluation.choices.empty()) {
    throw FatalError(protocol.leave_one_out
                         ? "there is nothing to score: no user has chosen two items. Give a longer log"
                         : "there is nothing to score: after the first fifth of the log, no user chooses an item that "
                           "is new to them. Give a longer log");
  }
  if (base.contains("batch.max_events") && settings.max_batch_records > 1 && !protocol.leave_one_out) {
    log_warning(
        "batch.max_events is set, so lists are as stale as in a service that is always that far behind; "
        "add --set batch.max_events=1 for one that keeps up");
  }

  Evaluator evaluator(evaluation, {shares.engine_bytes - log_bytes, shares.store_bytes}, settings.threads,
                      progress.reporter());
  const Report report{arguments.all("LOG"), evaluation,
                      surveys ? survey(evaluator, base) : compare_alternatives(evaluator, base, compared)};
  progress.clear();
  fmt::print("{}", arguments.has("--json") ? report_as_json(report) + "\n" : report_as_text(report));
  std::fflush(stdout);
  if (const std::string caution = caution_about(evaluation); arguments.has("--json") && !caution.empty())
    log_warning(caution);
  if (arguments.has("--report")) write_page(arguments.text("--report"), report_as_html(report), std::ios::trunc);

  ExitStatus status = source.rejected() > 0 ? kRowsRejected : kDone;
  for (const Floor& floor : floors) {
    for (const std::string& shortfall : floor.shortfalls(report.findings)) {
      log_error(shortfall);
      status = kFailed;
    }
  }
  return status;
}

const CommandRegistration kEvaluateCommand({
    "evaluate",
    "Compare models and settings on your own log",
    "freshet evaluate ratings.csv --compare neighbors.k=10,30,100 --report report.html",
    {{"LOG", "", "JSON Lines or delimited files, plain or gzip, in any order; - for stdin", Parameter::kAnyNumber},
     {"--compare", "NAME=A,B,C",
      "Values of a setting to try; repeat it for every combination. Without it, the models, similarities and "
      "neighbors.k are compared, unless recommend.model or --fail-under is given",
      Parameter::kAnyNumber},
     {"--last", "N", "Use the newest N events (default: 100000 for that comparison, else all that fit in memory)"},
     {"--fail-under", "[MEASURE=]X", "Exit with 1 if ndcg (the default), hit_rate, mrr or coverage is under X",
      Parameter::kAnyNumber},
     {"--leave-one-out", "", "Hold out each user's last choice, as papers do", Parameter::kSwitch},
     {"--negatives", "N", "With --leave-one-out: rank among N random items instead of all"},
     {"--epochs", "N", "With --leave-one-out: more NCF passes before ranking"},
     {"--report", "FILE", "Also write a page with charts, in HTML"},
     {"--json", "", "Print JSON instead of tables", Parameter::kSwitch}},
    evaluate,
});

}  // namespace
}  // namespace freshet::evaluation
