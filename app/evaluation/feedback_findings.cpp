#include "app/evaluation/feedback_findings.h"

#include <algorithm>

#include "app/evaluation/variants.h"

namespace freshet::evaluation {
namespace {

Estimate mean_over_lists(const Evaluation& evaluation, const std::function<double(std::size_t)>& value_at,
                         double risk = 0.05) {
  ClusteredMean mean(std::ranges::max(evaluation.lists, {}, &LoggedList::viewer).viewer + std::size_t{1});
  for (std::size_t at = 0; at < evaluation.lists.size(); ++at) mean.add(evaluation.lists[at].viewer, value_at(at));
  return mean.estimate(risk);
}

Estimate mean_auc(const Evaluation& evaluation, const Answers& answers) {
  return mean_over_lists(evaluation, [&answers](std::size_t at) { return answers.aucs[at]; });
}

// Returns the most common names first. A name that has only one value carries no information, and is left out.
std::vector<std::string> context_names_in(const Timeline& timeline) {
  constexpr std::size_t kMostJudgedNames = 8;
  struct Use {
    std::size_t events = 0;
    const AttributeValue* first = nullptr;
    bool varies = false;
  };
  std::map<std::string, Use> uses;
  const auto note_value = [&uses](const std::string& name, const AttributeValue& value) {
    Use& use = uses[name];
    if (use.events++ == 0) use.first = &value;
    use.varies = use.varies || value != *use.first;
  };
  const auto note = [&](const Event& event) {
    if (event.context) {
      for (const auto& [name, value] : *event.context) note_value(name, value);
    }
    if (event.action != Action::kDescribeUser) return;
    for (const auto& [name, value] : event.details->attributes) {
      if (value) note_value(name, *value);
    }
  };
  std::ranges::for_each(timeline.users, note);
  std::ranges::for_each(timeline.events, note, &LoggedEvent::event);
  std::vector<std::string> names;
  for (const auto& [name, use] : uses) {
    if (use.varies) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater{}, [&uses](const std::string& name) { return uses.at(name).events; });
  names.resize(std::min(names.size(), kMostJudgedNames));
  return names;
}

}  // namespace

void judge_logged_lists(Evaluator& evaluator, const SettingValues& base, const std::vector<SettingValues>& variants,
                        FeedbackFindings& findings) {
  const Evaluation& evaluation = evaluator.evaluation();
  if (evaluation.lists.empty()) return;
  std::vector<Run> runs;
  runs.reserve(variants.size());
  for (const SettingValues& changes : variants)
    runs.push_back(Run::on_logged_lists(changed(base, changes), evaluation.protocol));
  evaluator.run_missing("the logged lists", runs);
  const auto of_rule = [&evaluation](std::size_t at) { return evaluation.lists[at].auc_of_rule; };
  for (std::size_t variant = 0; variant < variants.size(); ++variant) {
    const Answers& answers = evaluator.answers_of(runs[variant]);
    findings.lists.push_back(
        {label_of(variants[variant]), mean_auc(evaluation, answers),
         mean_over_lists(evaluation, [&](std::size_t at) { return answers.aucs[at] - of_rule(at); })});
  }
  findings.lists.push_back({"most clicked lately", mean_over_lists(evaluation, of_rule)});
}

void judge_contexts(Evaluator& evaluator, const SettingValues& base, FeedbackFindings& findings) {
  const Evaluation& evaluation = evaluator.evaluation();
  const RecommendModel model = scenario_in(base, evaluation.protocol.judged()).model;
  const std::vector<std::string> names = context_names_in(evaluation.timeline);
  if (names.empty() || (model != RecommendModel::kBlend && model != RecommendModel::kAgain)) return;
  const bool by_lists = findings.contexts_by_lists = !evaluation.lists.empty();
  Run whole =
      by_lists ? Run::on_logged_lists(base, evaluation.protocol) : Run(Task::kChoices, base, evaluation.protocol);
  // Judge by requests, because only a request can carry a first-time visitor's context.
  if (!evaluation.protocol.leave_one_out) whole.ask_for(evaluation.protocol.judged());
  std::vector<Run> runs(names.size() + 1, whole);
  for (std::size_t at = 0; at < names.size(); ++at) runs[at].hidden_name = names[at];
  evaluator.run_missing("the context", runs);

  const Answers& with = evaluator.answers_of(whole);
  // Bonferroni correction: the more names there are, the likelier it is that one seems to help by luck.
  const double risk = 0.05 / static_cast<double>(names.size());
  for (std::size_t name = 0; name < names.size(); ++name) {
    const Answers& without = evaluator.answers_of(runs[name]);
    const auto gain_at = [&](std::size_t at) { return with.aucs[at] - without.aucs[at]; };
    findings.contexts.push_back({names[name],
                                 by_lists ? mean_auc(evaluation, without) : score_choices(evaluation, without).all.ndcg,
                                 by_lists ? mean_over_lists(evaluation, gain_at, risk)
                                          : paired_gain(evaluation, Task::kChoices, with, without, risk)});
  }
}

std::string_view verdict_on(const FeedbackFindings::Row& context) {
  const auto interval = context.gain.value_or(Estimate()).interval;
  if (!interval) return "unclear";
  return interval->low > 0 ? "helps" : interval->high < 0 ? "hurts" : "unclear";
}

}  // namespace freshet::evaluation
