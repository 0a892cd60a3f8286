#pragma once

#include "app/evaluation/run.h"
#include "app/evaluation/statistics.h"

namespace freshet::evaluation {

struct Quality {
  std::size_t choices = 0;
  Estimate hit_rate, ndcg, mrr;
};

// A stretch of consecutive choices.
struct Period {
  Time time = kNever;  // `time` and `record` are those of the period's last choice.
  std::uint64_t record = 0;
  double ndcg = 0;
};

struct ChoiceScores {
  Quality all, new_users, returning_users;
  double coverage = 0;
  std::vector<Period> over_time;
};

struct RatingScores {
  Estimate rmse, mae;
  std::size_t unknown = 0;  // Ratings without a prediction. They are scored as the mean rating so far.
};

ChoiceScores score_choices(const Evaluation& evaluation, const Answers& answers);
RatingScores score_ratings(const Evaluation& evaluation, const Answers& answers);

// Returns how much better the challenger did on the same questions, as higher NDCG or as lower RMSE.
Estimate paired_gain(const Evaluation& evaluation, Task task, const Answers& challenger, const Answers& incumbent,
                     double risk);

}  // namespace freshet::evaluation
