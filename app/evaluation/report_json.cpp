#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>

#include "app/evaluation/report.h"
#include "connectors/formats/json_text.h"
#include "connectors/formats/timestamps.h"

namespace freshet::evaluation {
namespace {

boost::json::value time_json(Time time) {
  return time == kNever ? boost::json::value() : boost::json::value(format_time(time));
}

boost::json::value quality_json(const Quality& quality) {
  if (quality.choices == 0) return nullptr;
  return boost::json::object{{"choices", quality.choices},
                             {"ndcg", estimate_json(quality.ndcg)},
                             {"hit_rate", estimate_json(quality.hit_rate)},
                             {"mrr", estimate_json(quality.mrr)}};
}

boost::json::object contender_json(const Contender& contender, Task task) {
  boost::json::object fields{{"label", contender.label},
                             {"settings", boost::json::value_from(contender.changes)},
                             {"gain", estimate_json(contender.gain)}};
  if (task == Task::kRatings) {
    fields.insert({{"rmse", estimate_json(contender.ratings.rmse)},
                   {"mae", estimate_json(contender.ratings.mae)},
                   {"unknown", contender.ratings.unknown}});
    return fields;
  }
  const ChoiceScores& scores = contender.choices;
  boost::json::array periods;
  for (const Period& period : scores.over_time)
    periods.push_back({{"time", time_json(period.time)}, {"record", period.record + 1}, {"ndcg", period.ndcg}});
  fields.insert({{"all", quality_json(scores.all)},
                 {"new_users", quality_json(scores.new_users)},
                 {"returning_users", quality_json(scores.returning_users)},
                 {"coverage", scores.coverage},
                 {"over_time", periods}});
  return fields;
}

boost::json::object comparison_json(const Comparison& comparison) {
  boost::json::array variants;
  for (const Contender& contender : comparison.contenders)
    variants.push_back(contender_json(contender, comparison.task));
  return {{"title", comparison.title},
          {"task", comparison.task == Task::kChoices ? "choices" : "ratings"},
          {"incumbent", comparison.incumbent},
          {"chosen", comparison.chosen},
          {"variants", variants},
          {"baseline", contender_json(comparison.baseline, comparison.task)}};
}

boost::json::value logged_lists_json(const Report& report) {
  const std::vector<FeedbackFindings::Row>& rows = report.feedback.lists;
  if (rows.empty()) return nullptr;
  boost::json::array variants;
  for (const FeedbackFindings::Row& row : rows)
    variants.push_back({{"label", row.label}, {"auc", estimate_json(row.value)}, {"gain", estimate_json(row.gain)}});
  const boost::json::value baseline = variants.back();
  variants.pop_back();
  return boost::json::object{{"lists", report.evaluation.lists.size()}, {"variants", variants}, {"baseline", baseline}};
}

boost::json::array contexts_json(const FeedbackFindings& found) {
  boost::json::array contexts;
  for (const FeedbackFindings::Row& row : found.contexts) {
    contexts.push_back({{"name", row.label},
                        {"measure", found.contexts_by_lists ? "auc" : "ndcg"},
                        {"without", estimate_json(row.value)},
                        {"gain", estimate_json(row.gain)},
                        {"verdict", std::string(verdict_on(row))}});
  }
  return contexts;
}

}  // namespace

std::string report_as_json(const Report& report) {
  const Evaluation& evaluation = report.evaluation;
  const boost::json::object log{{"events", evaluation.event_count},         {"left_out", evaluation.timeline.left_out},
                                {"users", evaluation.users.size()},         {"items", evaluation.items.size()},
                                {"from", time_json(evaluation.first_time)}, {"to", time_json(evaluation.last_time)},
                                {"choices", evaluation.choices.size()},     {"ratings", evaluation.ratings.size()},
                                {"repeats", evaluation.repeat_count}};
  boost::json::array comparisons;
  for (const Comparison& comparison : report.findings.comparisons) comparisons.push_back(comparison_json(comparison));
  return json_text(
      boost::json::object{{"protocol", evaluation.protocol.leave_one_out ? "leave_one_out" : "test_then_train"},
                          {"scenario", evaluation.protocol.judged()},
                          {"target", std::string(words_for(evaluation.protocol.target).name)},
                          {"counts_repeats", evaluation.protocol.repeats},
                          {"k", evaluation.protocol.k},
                          {"negatives", evaluation.protocol.negatives},
                          {"log", log},
                          {"comparisons", comparisons},
                          {"logged_lists", logged_lists_json(report)},
                          {"contexts", contexts_json(report.feedback)},
                          {"chosen", boost::json::value_from(report.findings.chosen)}},
      6);
}

}  // namespace freshet::evaluation
