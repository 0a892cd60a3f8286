#include <fmt/format.h>

#include "app/evaluation/report.h"
#include "connectors/formats/list_json.h"
#include "connectors/formats/timestamps.h"

namespace freshet::evaluation {
namespace {

template <class Range, class Encode>
std::string joined_json(const Range& range, Encode encode) {
  std::string json;
  for (const auto& element : range) json += (json.empty() ? "" : ",") + encode(element);
  return json;
}

std::string time_json(Time time) { return time == kNever ? "null" : json_string(format_time(time)); }

std::string settings_json(const SettingValues& values) {
  const auto member = [](const auto& setting) {
    return json_string(setting.first) + ":" + json_string(setting.second);
  };
  return "{" + joined_json(values, member) + "}";
}

std::string estimate_json(const Estimate& estimate) {
  if (!estimate.interval) return fmt::format(R"({{"value":{:.6f},"low":null,"high":null}})", estimate.value);
  return fmt::format(R"({{"value":{:.6f},"low":{:.6f},"high":{:.6f}}})", estimate.value, estimate.interval->low,
                     estimate.interval->high);
}

std::string quality_json(const Quality& quality) {
  if (quality.choices == 0) return "null";
  return fmt::format(R"({{"choices":{},"ndcg":{},"hit_rate":{},"mrr":{}}})", quality.choices,
                     estimate_json(quality.ndcg), estimate_json(quality.hit_rate), estimate_json(quality.mrr));
}

std::string period_json(const Period& period) {
  return fmt::format(R"({{"time":{},"record":{},"ndcg":{:.6f}}})", time_json(period.time), period.record + 1,
                     period.ndcg);
}

std::string contender_json(const Contender& contender, Task task) {
  const std::string start =
      fmt::format(R"("label":{},"settings":{},"gain":{})", json_string(contender.label),
                  settings_json(contender.changes), contender.gain ? estimate_json(*contender.gain) : "null");
  if (task == Task::kRatings) {
    return fmt::format(R"({{{},"rmse":{},"mae":{},"unknown":{}}})", start, estimate_json(contender.ratings.rmse),
                       estimate_json(contender.ratings.mae), contender.ratings.unknown);
  }
  const ChoiceScores& scores = contender.choices;
  return fmt::format(R"({{{},"all":{},"new_users":{},"returning_users":{},"coverage":{:.6f},"over_time":[{}]}})", start,
                     quality_json(scores.all), quality_json(scores.new_users), quality_json(scores.returning_users),
                     scores.coverage, joined_json(scores.over_time, period_json));
}

std::string comparison_json(const Comparison& comparison) {
  const auto encode = [&](const Contender& contender) { return contender_json(contender, comparison.task); };
  return fmt::format(R"({{"title":{},"task":"{}","incumbent":{},"chosen":{},"variants":[{}],"baseline":{}}})",
                     json_string(comparison.title), comparison.task == Task::kChoices ? "choices" : "ratings",
                     comparison.incumbent, comparison.chosen, joined_json(comparison.contenders, encode),
                     encode(comparison.baseline));
}

}  // namespace

std::string report_as_json(const Report& report) {
  const Exam& exam = report.exam;
  const std::string log =
      fmt::format(R"({{"events":{},"left_out":{},"users":{},"items":{},"from":{},"to":{},"choices":{},"ratings":{}}})",
                  exam.event_count, exam.timeline.left_out, exam.users.size(), exam.items.size(),
                  time_json(exam.first_time), time_json(exam.last_time), exam.choices.size(), exam.ratings.size());
  return fmt::format(R"({{"protocol":"{}","k":{},"negatives":{},"log":{},"comparisons":[{}],"chosen":{}}})",
                     exam.protocol.leave_one_out ? "leave_one_out" : "test_then_train", exam.protocol.k,
                     exam.protocol.negatives, log, joined_json(report.findings.comparisons, comparison_json),
                     settings_json(report.findings.chosen));
}

}  // namespace freshet::evaluation
