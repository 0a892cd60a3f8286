#pragma once

#include "app/evaluation/scores.h"

namespace freshet::evaluation {

struct Contender {
  std::string label;
  SettingValues changes;
  ChoiceScores choices;  // One of these two is filled, as the task says.
  RatingScores ratings;
  std::optional<Estimate> gain;  // Over the incumbent.
};

struct Comparison {
  std::string title;
  Task task = Task::kChoices;
  std::vector<Contender> contenders;
  Contender baseline;  // The obvious rule, or the mean rating.
  // The contender with the settings in force, or else the first.
  std::size_t incumbent = 0;
  bool incumbent_in_force = true;
  // The best of those that beat the incumbent beyond chance, or else the incumbent.
  std::size_t chosen = 0;
};

std::string label_of(const SettingValues& changes);

// Makes runs side by side, each at most once. The evaluation must outlive it.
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
  std::map<SettingValues, Answers> answers_;  // By the identity of the run.
};

}  // namespace freshet::evaluation
