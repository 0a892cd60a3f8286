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
  std::string scenario;          // As in a Protocol.
  bool own_items_first = false;  // For a baseline.
  bool ranks_logged_lists = false;
  std::string hidden_name;  // Of a context or a user's attribute, which the engine is not told.

  // Switches off what the task does not read.
  Run(Task wanted, const SettingValues& values, const Protocol& protocol);
  static Run on_logged_lists(const SettingValues& values, const Protocol& protocol);
  // Judges the answers to requests for this scenario, and no published list.
  void ask_for(const std::string& asked);
  // Equal for runs that differ only in what is not read.
  SettingValues identity() const;
};

struct Answers {
  std::vector<Rank> ranks;  // Of each choice in its list, from 0.
  std::size_t items_shown = 0;
  std::vector<std::optional<float>> ratings;
  std::vector<double> aucs;  // Of each logged list.
};

struct RunMemory {
  std::size_t engine_bytes = 0;
  std::size_t store_bytes = 0;
};

// Runs on the calling thread alone, and tells `advance` of each stretch of events that it has passed.
Answers answer_questions(const Evaluation& evaluation, const Run& run, const RunMemory& memory,
                         const std::function<void(std::size_t events)>& advance);

}  // namespace freshet::evaluation
