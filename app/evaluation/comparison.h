#pragma once

#include "app/evaluation/scores.h"

namespace freshet::evaluation {

struct Contender {
  std::string label;
  SettingValues changes;
  ChoiceScores choices;  // Either `choices` or `ratings` is filled, depending on the task.
  RatingScores ratings;
  std::optional<Estimate> gain;  // The gain over the incumbent.
};

struct Comparison {
  std::string title;
  Task task = Task::kChoices;
  std::vector<Contender> contenders;
  Contender baseline;  // The Baseline rule for choices, or the mean rating for ratings.
  // The index of the contender that has the current settings, or 0 if none has them.
  std::size_t incumbent = 0;
  bool incumbent_in_force = true;
  // The index of the best contender that beats the incumbent significantly, or else of the incumbent.
  std::size_t chosen = 0;
};

std::string label_of(const SettingValues& changes);

// Executes runs in parallel and caches their answers, so that no run is repeated. The evaluation must outlive it.
class Evaluator {
 public:
  // `memory` is for all runs together; 0 threads means one for each core.
  Evaluator(const Evaluation& evaluation, const RunMemory& memory, std::size_t threads, ReportProgress progress)
      : evaluation_(evaluation), memory_(memory), threads_(threads), progress_(std::move(progress)) {}

  // Each variant changes some of the settings in `base`.
  Comparison compare(const std::string& title, Task task, const SettingValues& base,
                     const std::vector<SettingValues>& variants);

  const Evaluation& evaluation() const { return evaluation_; }
  void run_missing(const std::string& title, const std::vector<Run>& runs);
  const Answers& answers_of(const Run& made) const { return answers_.at(made.identity()); }

 private:
  const Evaluation& evaluation_;
  RunMemory memory_;
  std::size_t threads_;
  ReportProgress progress_;
  std::map<SettingValues, Answers> answers_;  // Keyed by Run::identity.
};

}  // namespace freshet::evaluation
