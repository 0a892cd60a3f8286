#include "app/evaluation/scores.h"

#include <algorithm>
#include <cmath>

namespace freshet::evaluation {
namespace {

double ndcg_of(Rank rank) { return rank == kMissed ? 0 : 1 / std::log2(rank + 2.0); }

double rating_error(const Evaluation& evaluation, const Answers& answers, std::size_t at) {
  const Question& question = evaluation.ratings[at];
  return answers.ratings[at].value_or(question.mean_rating) - question.rating.value_or(0);
}

// Applies `change` to the value and its interval. `change` must be non-decreasing.
template <class Change>
Estimate transformed(Estimate estimate, Change change) {
  estimate.value = change(estimate.value);
  if (estimate.interval) estimate.interval = {change(estimate.interval->low), change(estimate.interval->high)};
  return estimate;
}

Estimate as_share(const ClusteredMean& mean) {
  return transformed(mean.estimate(), [](double value) { return std::clamp(value, 0.0, 1.0); });
}

Quality quality_of(const Evaluation& evaluation, const Answers& answers, std::optional<bool> by_new_user) {
  ClusteredMean hits(evaluation.users.size()), ndcg = hits, reciprocal = hits;
  std::size_t count = 0;
  for (std::size_t at = 0; at < evaluation.choices.size(); ++at) {
    const Question& choice = evaluation.choices[at];
    if (by_new_user && choice.by_new_user != *by_new_user) continue;
    const Rank rank = answers.ranks[at];
    hits.add(choice.user, rank == kMissed ? 0 : 1);
    ndcg.add(choice.user, ndcg_of(rank));
    reciprocal.add(choice.user, rank == kMissed ? 0 : 1 / (rank + 1.0));
    ++count;
  }
  return {count, as_share(hits), as_share(ndcg), as_share(reciprocal)};
}

std::vector<Period> periods_of(const Evaluation& evaluation, const Answers& answers) {
  constexpr std::size_t kMostPeriods = 20, kLeastChoices = 200;
  const std::size_t choices = evaluation.choices.size();
  std::vector<Period> periods(std::clamp<std::size_t>(choices / kLeastChoices, 1, kMostPeriods));
  for (std::size_t period = 0; period < periods.size(); ++period) {
    const std::size_t first = choices * period / periods.size(), end = choices * (period + 1) / periods.size();
    double sum = 0;
    for (std::size_t at = first; at < end; ++at) sum += ndcg_of(answers.ranks[at]);
    periods[period] = {evaluation.choices[end - 1].time, evaluation.choices[end - 1].record,
                       sum / static_cast<double>(end - first)};
  }
  return periods;
}

}  // namespace

ChoiceScores score_choices(const Evaluation& evaluation, const Answers& answers) {
  return {quality_of(evaluation, answers, std::nullopt), quality_of(evaluation, answers, true),
          quality_of(evaluation, answers, false),
          static_cast<double>(answers.items_shown) / static_cast<double>(evaluation.items.size()),
          periods_of(evaluation, answers)};
}

RatingScores score_ratings(const Evaluation& evaluation, const Answers& answers) {
  ClusteredMean squared(evaluation.users.size()), absolute = squared;
  for (std::size_t at = 0; at < evaluation.ratings.size(); ++at) {
    const double error = rating_error(evaluation, answers, at);
    squared.add(evaluation.ratings[at].user, error * error);
    absolute.add(evaluation.ratings[at].user, std::abs(error));
  }
  return {transformed(squared.estimate(), [](double value) { return std::sqrt(std::max(value, 0.0)); }),
          transformed(absolute.estimate(), [](double value) { return std::max(value, 0.0); }),
          static_cast<std::size_t>(std::ranges::count_if(answers.ratings, [](const auto& rating) { return !rating; }))};
}

Estimate paired_gain(const Evaluation& evaluation, Task task, const Answers& challenger, const Answers& incumbent,
                     double risk) {
  ClusteredMean gain(evaluation.users.size());
  if (task == Task::kChoices) {
    for (std::size_t at = 0; at < evaluation.choices.size(); ++at)
      gain.add(evaluation.choices[at].user, ndcg_of(challenger.ranks[at]) - ndcg_of(incumbent.ranks[at]));
    return gain.estimate(risk);
  }
  for (std::size_t at = 0; at < evaluation.ratings.size(); ++at) {
    gain.add(evaluation.ratings[at].user, std::pow(rating_error(evaluation, incumbent, at), 2) -
                                              std::pow(rating_error(evaluation, challenger, at), 2));
  }
  // Convert the gain in squared error to a gain in RMSE, using a - b = (a² - b²) / (a + b).
  const double both =
      score_ratings(evaluation, challenger).rmse.value + score_ratings(evaluation, incumbent).rmse.value;
  return transformed(gain.estimate(risk), [both](double value) { return both > 0 ? value / both : 0; });
}

}  // namespace freshet::evaluation
