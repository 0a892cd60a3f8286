#include "app/commands/evaluate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "app/cli/time_range.h"
#include "app/messages/progress.h"
#include "connectors/common/clock.h"
#include "connectors/files/log_source.h"
#include "connectors/formats/request_json.h"
#include "engine/base/errors.h"

namespace freshet::evaluation {
namespace {

// The default comparison (see `survey`) makes a dozen passes, so it uses only the newest events.
constexpr std::size_t kEventsOfASurvey = 100'000;

Protocol protocol_from(const Arguments& arguments, const SettingValues& base,
                       const std::vector<Alternatives>& compared) {
  Protocol protocol{.leave_one_out = arguments.has("--leave-one-out"),
                    .negatives = arguments.count("--negatives", 0, 1, 1000),
                    .epochs = arguments.count("--epochs", 0, 0, 10'000),
                    .scenario = arguments.text("--scenario"),
                    .params = params_from_flags(arguments.all("--param"))};
  if (!protocol.leave_one_out && (arguments.has("--negatives") || arguments.has("--epochs")))
    throw UsageError("--negatives and --epochs go with --leave-one-out");
  if (protocol.scenario.empty() && arguments.has("--param")) throw UsageError("--param goes with --scenario");
  if (!protocol.scenario.empty() && protocol.leave_one_out)
    throw UsageError("--leave-one-out judges the default recommendations; leave out either it or --scenario");
  for (const Alternatives& each : compared) {
    if (const std::string scenario = scenario_named_by(each.name); !scenario.empty() && scenario != protocol.judged())
      throw UsageError(fmt::format("{} does not affect the scenario `{}`; give --scenario {}", each.name,
                                   protocol.judged(), scenario));
    if (!protocol.scenario.empty() && !each.affects(Task::kChoices))
      throw UsageError(fmt::format("{} affects only predicted ratings; leave out --scenario", each.name));
  }
  protocol.fit_to_scenario(base, combinations(compared, Task::kChoices));
  return protocol;
}

std::vector<Floor> floors_from(const Arguments& arguments, const std::vector<Alternatives>& compared) {
  const std::vector<std::string> flags = arguments.all("--fail-under");
  const auto affects_choices = [](const Alternatives& each) { return each.affects(Task::kChoices); };
  if (!flags.empty() && !compared.empty() && std::ranges::none_of(compared, affects_choices))
    throw UsageError(
        "--fail-under judges next choices, and what is compared affects only ratings; leave one of them out");
  return {flags.begin(), flags.end()};
}

void write_page(const std::string& path, const std::string& html, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  if (!(file << html << std::flush)) throw FatalError(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

// Fails early if --report cannot be written, because the evaluation may take minutes.
void check_page_path(const Arguments& arguments) {
  const std::string path = arguments.text("--report");
  arguments.refuse_to_overwrite_input("--report");
  std::error_code missing;
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path, missing));
  write_page(path, "", std::ios::app);
  if (!existed) std::filesystem::remove(path);
}

// Adds the number of rejected rows to `rejected`.
Timeline timeline_from(const Arguments& arguments, const Settings& settings, const TimelineLimits& limits,
                       std::uint64_t& rejected) {
  const TimeRange range = time_range_from(arguments);
  ItemFile items = arguments.read_items();
  UserFile users = arguments.read_users();
  ProgressLine progress;
  const auto read = [&](auto& source, const std::function<void()>& show_progress) {
    Timeline timeline = read_timeline(source, std::move(items.events), limits, show_progress);
    timeline.users = std::move(users.events);
    progress.clear();
    if (source.rejected() > 0) log_warning(source.summary());
    rejected += items.rejected + users.rejected + source.rejected();
    return timeline;
  };
  if (arguments.has("LOG")) {
    LogSource files(arguments.all("LOG"), settings.input, settings.engine.types, wall_clock());
    return read(files, [&] { progress.show("reading", files.bytes_read(), files.bytes_total()); });
  }
  RangeSource topic({arguments.text("--brokers"), settings.kafka, settings.memory_shares().kafka_bytes}, range,
                    settings.input, settings.engine.types, wall_clock(), settings.items);
  if (topic.total() == 0)
    throw FatalError("no record is in range; --from and --to go by Kafka's timestamps, not the events' own times");
  std::uint64_t records = 0;
  return read(topic, [&] { progress.show("reading", ++records, topic.total()); });
}

// A filter on an attribute that no item has lists nothing, and would only look like a poor model.
void warn_of_missing_catalogue(const Evaluation& evaluation, const Scenario& scenario) {
  std::set<std::string> missing;
  std::ranges::transform(scenario.operands(Operand::Kind::kAttribute), std::inserter(missing, missing.end()),
                         &Operand::name);
  for (const auto& cap : scenario.at_most) missing.insert(cap.first);
  for (const char* built_in : {"id", "title", "tags"}) missing.erase(built_in);
  bool matches = evaluation.timeline.catalogue.empty();
  const auto note = [&](const Event& event) {
    if (event.action != Action::kDescribeItem || !event.details) return;
    matches = matches || evaluation.items.find(event.item) != kNoId;
    for (const auto& attribute : event.details->attributes) missing.erase(attribute.first);
  };
  std::ranges::for_each(evaluation.timeline.catalogue, note);
  std::ranges::for_each(evaluation.timeline.events, note, &LoggedEvent::event);
  if (!matches) log_warning("the catalogue describes none of the log's items. Check items.id");
  if (missing.empty()) return;
  log_warning(
      fmt::format("scenarios.{} goes by {}, which no item has. Check the spelling, or give the catalogue with --items",
                  scenario.name, fmt::join(missing, " and ")));
}

}  // namespace

EvaluationJob::EvaluationJob(const Arguments& arguments) : arguments_(arguments) {
  if (arguments.has("LOG") == arguments.has("--brokers"))
    throw UsageError("name either log files (- for stdin) or --brokers");
  compared_ = parse_alternatives(arguments.all("--compare"));
  base_ = arguments.setting_values;
  admit_compared_types(compared_, base_);
  settings_ = Settings::from(base_);
  const Protocol protocol = protocol_from(arguments, base_, compared_);
  floors_ = floors_from(arguments, compared_);
  if (arguments.has("--report")) check_page_path(arguments);
  const bool names_model = base_.contains("recommend.model") || base_.contains("scenarios.default.model");
  surveys_ = compared_.empty() && floors_.empty() && !names_model && protocol.scenario.empty();
  const std::size_t last = arguments.count("--last", surveys_ ? kEventsOfASurvey : UINT32_MAX, 1, UINT32_MAX);

  const MemoryShares shares = settings_.memory_shares(/*with_kafka=*/false);
  const std::size_t log_bytes = shares.engine_bytes / 2;
  memory_ = {shares.engine_bytes - log_bytes, shares.store_bytes};
  const Evaluation& evaluation = evaluation_.emplace(
      timeline_from(arguments, settings_, {last, log_bytes, protocol.needs_impressions, protocol.judged()}, rejected_),
      settings_.engine.types, protocol);
  if (evaluation.choices.empty()) {
    throw FatalError(
        protocol.leave_one_out
            ? "there is nothing to score: no user has chosen two items. Give a longer log"
            : fmt::format("there is nothing to score: after the first fifth of the log, {}. Give a longer log",
                          words_for(protocol.target).lacking));
  }
  warn_of_missing_catalogue(evaluation, scenario_in(base_, protocol.judged()));
  if (base_.contains("batch.max_events") && settings_.max_batch_records > 1 && !protocol.leave_one_out) {
    log_warning(
        "batch.max_events is set, so lists are as stale as in a service that is always that far behind; "
        "add --set batch.max_events=1 for one that keeps up");
  }
}

Report EvaluationJob::compare(const ReportProgress& progress) const {
  Evaluator evaluator(*evaluation_, memory_, settings_.threads_or_auto(), progress);
  Report report{arguments_.has("LOG") ? arguments_.all("LOG") : settings_.kafka.inputs, *evaluation_,
                surveys_ ? survey(evaluator, base_) : compare_alternatives(evaluator, base_, compared_)};
  judge_logged_lists(evaluator, base_, combinations(compared_, Task::kChoices), report.feedback);
  // Judging contexts takes a pass for each name, so skip it when the user asked for a specific comparison or threshold.
  if (compared_.empty() && floors_.empty()) judge_contexts(evaluator, base_, report.feedback);
  return report;
}

namespace {

ExitStatus evaluate(const Arguments& arguments) {
  const EvaluationJob job(arguments);
  ProgressLine progress;
  const Report report = job.compare(progress.reporter());
  progress.clear();
  fmt::print("{}", arguments.has("--json") ? report_as_json(report) + "\n" : report_as_text(report));
  std::fflush(stdout);
  if (arguments.has("--json")) {
    for (const std::string& caution : cautions_about(report.evaluation)) log_warning(caution);
  }
  if (arguments.has("--report")) write_page(arguments.text("--report"), report_as_html(report), std::ios::trunc);

  ExitStatus status = job.rejected() > 0 ? kRowsRejected : kDone;
  for (const Floor& floor : job.floors()) {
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
    {{"LOG", "", "JSON Lines or delimited files, plain, gzip or zstd, in any order; - for stdin",
      Parameter::kAnyNumber},
     {"--brokers", "HOST:PORT", "Read the input topic in place of files; nothing is committed or published"},
     {"--from", "TIME", "With --brokers: the first record timestamp to read"},
     {"--to", "TIME", "With --brokers: the first one to leave out"},
     {"--items", "FILE", "A catalogue to load first"},
     users_parameter(),
     {"--scenario", "NAME", "Judge this scenario on what it is for, such as next, together or again"},
     {"--param", "NAME=VALUE", "With --scenario: the value of $NAME in its conditions", Parameter::kAnyNumber},
     {"--compare", "NAME=A,B,C",
      "Values of a setting to try; repeat it for every combination. Without it, the models, similarities and "
      "neighbors.k are compared, unless --scenario, recommend.model or --fail-under is given",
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
