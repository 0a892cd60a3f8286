#include "app/evaluation/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/errors.h"

namespace freshet::evaluation {
namespace {

// If two comparisons choose a value for the same setting, the first one wins.
void record(Comparison comparison, const SettingValues& base, Findings& findings) {
  for (const auto& [name, value] : comparison.contenders[comparison.chosen].changes) {
    if (!findings.chosen.try_emplace(name, value).second) continue;
    if (!is_in_force(base, name, value)) findings.changed_names.insert(name);
  }
  findings.comparisons.push_back(std::move(comparison));
}

}  // namespace

Findings survey(Evaluator& evaluator, const SettingValues& base) {
  Findings findings;
  SettingValues current = base;
  const auto stage = [&](Task task, const std::string& title, const std::string& name,
                         std::vector<std::string> values) {
    const std::string in_force = value_in_force(current, name);
    if (std::ranges::count(values, in_force) == 0) values.insert(values.begin(), in_force);
    record(evaluator.compare(title, task, current, combinations({{name, values}}, task)), base, findings);
    current[name] = findings.chosen.at(name);
  };
  const bool has_ratings = !evaluator.evaluation().ratings.empty();

  std::vector<std::string> models = {"blend", "item_knn", "user_knn", "ncf", "trending"};
  if (value_in_force(base, "ncf.model") == "off") std::erase(models, "ncf");
  stage(Task::kChoices, "recommend.model", "recommend.model", models);

  // Neighbour lists are published whichever model recommends, so tune them with a model that shows their quality. The
  // blend hardly depends on these settings, and takes several times as long.
  std::string& model = current["recommend.model"];
  if (model != "user_knn") model = "item_knn";
  std::vector<std::string> similarities = {"cosine", "jaccard"};
  if (has_ratings) similarities.insert(similarities.end(), {"msd", "pearson", "cosine_corated"});
  stage(Task::kChoices, "neighbors.similarity, with " + model, "neighbors.similarity", similarities);
  stage(Task::kChoices, fmt::format("neighbors.k, with {} and {}", model, current["neighbors.similarity"]),
        "neighbors.k", {"10", "30", "100"});

  if (has_ratings)
    stage(Task::kRatings, "predict.similarity", "predict.similarity", {"pearson_baseline", "pearson", "msd", "cosine"});
  return findings;
}

Findings compare_alternatives(Evaluator& evaluator, const SettingValues& base,
                              const std::vector<Alternatives>& compared) {
  const std::string& scenario = evaluator.evaluation().protocol.scenario;
  const bool has_ratings = scenario.empty() && !evaluator.evaluation().ratings.empty();
  for (const Alternatives& alternatives : compared) {
    if (!has_ratings && !alternatives.affects(Task::kChoices))
      throw UsageError(fmt::format("{} affects only predicted ratings, and the log has no ratings", alternatives.name));
  }
  Findings findings;
  for (const Task task : {Task::kChoices, Task::kRatings}) {
    std::vector<std::string> names;
    for (const Alternatives& alternatives : compared) {
      if (alternatives.affects(task)) names.push_back(alternatives.name);
    }
    if ((names.empty() && !compared.empty()) || (task == Task::kRatings && !has_ratings)) continue;
    const std::string title =
        names.empty() ? (scenario.empty() ? "your settings" : scenario) : fmt::format("{}", fmt::join(names, " and "));
    record(evaluator.compare(title, task, base, combinations(compared, task)), base, findings);
  }
  return findings;
}

}  // namespace freshet::evaluation
