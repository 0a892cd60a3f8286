#pragma once

#include "app/evaluation/shown_lists.h"
#include "engine/settings/settings.h"

namespace freshet::evaluation {

enum class Task : std::uint8_t { kChoices, kRatings };

// One engine's pass over an evaluation.
struct Run {
  Task task = Task::kChoices;
  EngineSettings settings;
  std::size_t records_per_round = 1;
  std::string scenario;          // See Protocol::scenario.
  bool own_items_first = false;  // For a baseline that lists the user's own favourites.
  bool ranks_logged_lists = false;
  std::string hidden_name;  // The context name or user attribute to hide from the engine.

  // Turns off the models that the task does not need.
  Run(Task wanted, const SettingValues& values, const Protocol& protocol);
  static Run on_logged_lists(const SettingValues& values, const Protocol& protocol);
  // Makes the run judge the answers to requests for this scenario, instead of published lists.
  void ask_for(const std::string& asked);
  // Returns a cache key, which is equal for runs that differ only in settings that the task does not use.
  SettingValues identity() const;
};

struct Answers {
  std::vector<Rank> ranks;  // Each choice's rank in its list, from 0.
  std::size_t items_shown = 0;
  std::vector<std::optional<float>> ratings;
  std::vector<double> aucs;  // One AUC per logged list.
};

struct RunMemory {
  std::size_t engine_bytes = 0;
  std::size_t store_bytes = 0;
};

// Runs on the calling thread only. It calls `advance` from time to time with the number of events just processed.
Answers answer_questions(const Evaluation& evaluation, const Run& run, const RunMemory& memory,
                         const std::function<void(std::size_t events)>& advance);

}  // namespace freshet::evaluation
