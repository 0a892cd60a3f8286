#pragma once

#include "engine/models/models.h"
#include "engine/ranking/recommender.h"

namespace freshet {

// The first half of a round: events become deltas, the deltas reach every model, and the ranker learns on the way. It
// trims the tables between two deltas. For the thread that owns the engine.
class Learner {
 public:
  // `seq` counts the records. All references outlive it. With `rebuilding`, call `rebuild` next.
  Learner(const EngineSettings& settings, std::uint64_t& seq, Tables& tables, Workers& workers, bool rebuilding,
          const ReportProgress& progress = {});

  // What the budget of this round depends on; without a batch, that of a step between rounds.
  Budget::Load load_of(const Batch& batch = {}) const;

  // Brings the users of the next round from the disk. It changes nothing, so readers need not wait for that.
  void read_users_ahead(const Batch& batch, const Budget& budget);
  // Each of these brings the cells and the models up to date, and returns what changed, until the next call.
  const RoundChanges& apply(const Batch& batch, const Budget& budget);
  // Some of what events left to be done.
  const RoundChanges& tidy(const Budget& budget);
  const RoundChanges& rebuild(const ReportProgress& progress);

  // Whether the settings give it a ranker to train.
  bool has_blend() const;
  std::size_t resident_bytes() const;

  void keep_changed_items(bool keep) { changes_.keeps_items = keep; }
  Cells& cells() { return cells_; }
  Models& models() { return models_; }
  Recommender& recommender() { return recommender_; }

 private:
  void load_ahead(const Event* next);
  void apply(std::span<const Event> events);
  void apply_and_train(std::span<const Event> events);
  std::optional<Choice> choice_in(const Event& event);
  void begin_round(const Budget& budget);
  void tidy_cells();
  void finish_task();
  void pass_on_delta();
  void update_models(const Budget& budget);
  const RoundChanges& finish_round();

  const EngineSettings& settings_;
  std::uint64_t& seq_;
  Tables& tables_;
  Workers& workers_;
  Cells cells_;
  Models models_;
  Recommender recommender_;
  // The ranker's age. Impressions and the catalogue can outnumber them many times, and teach it nothing.
  std::uint64_t interactions_ = 0;
  SingleRecord record_;
  Budget budget_;                    // Of the round under way.
  std::span<const Event> unloaded_;  // The same.
  std::uint64_t reads_at_load_ = 0, reads_at_round_ = 0;
  Delta delta_;
  RoundChanges changes_;
  std::size_t changes_noted_ = 0, work_since_trim_ = 0;
  std::vector<std::size_t> updated_at_;  // By model: the place among the round's interactions.
};

}  // namespace freshet
