#include "app/evaluation/comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/evaluation/baseline.h"
#include "app/evaluation/variants.h"
#include "engine/base/errors.h"
#include "engine/base/workers.h"

namespace freshet::evaluation {
namespace {

std::optional<std::size_t> find_in_force(const SettingValues& base, const std::vector<SettingValues>& variants) {
  const auto found = std::ranges::find_if(variants, [&](const SettingValues& changes) {
    return std::ranges::all_of(changes,
                               [&](const auto& change) { return is_in_force(base, change.first, change.second); });
  });
  return found == variants.end() ? std::nullopt : std::optional<std::size_t>(found - variants.begin());
}

}  // namespace

std::string label_of(const SettingValues& changes) {
  if (changes.empty()) return "your settings";
  if (changes.size() == 1) return changes.begin()->second;
  std::vector<std::string> parts;
  for (const auto& [name, value] : changes) parts.push_back(fmt::format("{}={}", name, value));
  return fmt::format("{}", fmt::join(parts, " "));
}

void Evaluator::run_missing(const std::string& title, const std::vector<Run>& runs) {
  std::vector<std::pair<const Run*, Answers*>> missing;
  for (const Run& run : runs) {
    if (const auto [place, added] = answers_.try_emplace(run.identity()); added)
      missing.emplace_back(&run, &place->second);
  }
  if (missing.empty()) return;
  constexpr std::size_t kLeastEngineBytes = 128 * kMiB;
  const std::size_t list_bytes = ShownLists::bytes_for(evaluation_);
  if (list_bytes > memory_.engine_bytes / 2)
    throw FatalError(
        "the users' lists do not fit in memory; raise the `memory` setting, or lower recommend.k or --last");
  const std::size_t fitting = std::max<std::size_t>(memory_.engine_bytes / (kLeastEngineBytes + list_bytes), 1);
  const std::size_t cores = threads_ > 0 ? threads_ : std::max(std::thread::hardware_concurrency(), 1U);
  Workers lanes(std::min({cores, fitting, missing.size()}));
  const RunMemory share{memory_.engine_bytes / lanes.count() - list_bytes, memory_.store_bytes / lanes.count()};

  std::mutex mutex;
  std::uint64_t done = 0;
  const auto advance = [&](std::size_t events) {
    const std::scoped_lock lock(mutex);
    if (progress_) progress_(title, done += events, missing.size() * evaluation_.timeline.events.size());
  };
  lanes.for_each(missing.size(), 1, [&](std::size_t at, std::size_t) {
    *missing[at].second = answer_questions(evaluation_, *missing[at].first, share, advance);
  });
}

Comparison Evaluator::compare(const std::string& title, Task task, const SettingValues& base,
                              const std::vector<SettingValues>& variants) {
  std::vector<Run> runs;
  runs.reserve(variants.size() + 1);
  for (const SettingValues& changes : variants) runs.emplace_back(task, changed(base, changes), evaluation_.protocol);
  const Baseline rule(base, evaluation_.protocol);
  if (task == Task::kChoices) runs.push_back(rule.run);
  run_missing(title, runs);

  const std::optional<std::size_t> in_force = find_in_force(base, variants);
  Comparison comparison{
      .title = title, .task = task, .incumbent = in_force.value_or(0), .incumbent_in_force = in_force.has_value()};
  const Answers& incumbent = answers_.at(runs[comparison.incumbent].identity());
  // Bonferroni correction: the more challengers there are, the likelier it is that one wins by luck.
  const double risk = 0.05 / static_cast<double>(std::max<std::size_t>(variants.size() - 1, 1));
  const auto grade = [&](Contender contender, const Answers& answers) {
    if (task == Task::kChoices) contender.choices = score_choices(evaluation_, answers);
    if (task == Task::kRatings) contender.ratings = score_ratings(evaluation_, answers);
    contender.gain = paired_gain(evaluation_, task, answers, incumbent, risk);
    return contender;
  };
  comparison.chosen = comparison.incumbent;
  double best_gain = 0;
  for (std::size_t at = 0; at < variants.size(); ++at) {
    Contender& contender = comparison.contenders.emplace_back(
        grade({label_of(variants[at]), variants[at]}, answers_.at(runs[at].identity())));
    const Estimate gain = contender.gain.value_or(Estimate());
    if (at == comparison.incumbent) contender.gain.reset();
    if (!gain.interval || gain.interval->low <= 0 || gain.value <= best_gain) continue;
    best_gain = gain.value;
    comparison.chosen = at;
  }
  if (task == Task::kChoices) {
    comparison.baseline = grade({rule.label}, answers_.at(runs.back().identity()));
  } else {
    Answers no_guesses;
    no_guesses.ratings.resize(evaluation_.ratings.size());
    comparison.baseline = grade({"mean rating"}, no_guesses);
  }
  return comparison;
}

}  // namespace freshet::evaluation
