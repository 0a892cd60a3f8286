#pragma once

#include "engine/models/models.h"
#include "engine/ranking/recommender.h"
#include "engine/store/gatekeeper.h"

namespace freshet {

// Runs the first half of a round: it turns events into deltas, hands the deltas to every model, and trains the ranker
// on the way. It trims the tables between deltas. Only the owner thread may use it.
class Learner {
 public:
  // `seq` counts the input records. All references must outlive the learner. If `rebuilding`, call `rebuild` next.
  Learner(const EngineSettings& settings, std::uint64_t& seq, Tables& tables, Gatekeeper& gatekeeper, Workers& workers,
          bool rebuilding, const ReportProgress& progress = {});

  // The inputs to the budget of the round that applies this batch. Without a batch, they are for a step between rounds.
  Budget::Load load_of(const Batch& batch = {}, bool defers_lists = false) const;

  // Reads the next round's users from disk into the cache. This changes nothing, so readers need not wait for it.
  void read_users_ahead(const Batch& batch, const Budget& budget);
  // These three update the cells and the models, and return what changed. The result is valid until the next call.
  const RoundChanges& apply(const Batch& batch, const Budget& budget);
  // Does some of the deferred upkeep, which is expiry and the clamping of outlier ratings.
  const RoundChanges& tidy(const Budget& budget);
  const RoundChanges& rebuild(const ReportProgress& progress);
  // A round that defers its lists may leave a model learning in the background. Readers must stay out while
  // `finish_learning` makes the result visible.
  bool is_learning() const { return is_learning_; }
  void finish_learning();

  // Whether the settings call for the blend, and so for a ranker to train.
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
  bool may_be_click(const Event& event) const;
  std::optional<Choice> choice_in(const Event& event);
  void prepare_models_for(const Choice& choice, const std::optional<Budget>& budget);
  void begin_round(const Budget& budget);
  void tidy_cells();
  void finish_task();
  void pass_on_delta();
  void update_models(const Budget& budget);
  const RoundChanges& finish_round();

  const EngineSettings& settings_;
  std::uint64_t& seq_;
  Tables& tables_;
  Gatekeeper& gatekeeper_;
  Workers& workers_;
  Cells cells_;
  Models models_;
  Recommender recommender_;
  // The ranker's age, in interactions. Impressions and catalogue rows are not counted, since they can be many times as
  // numerous and teach it nothing.
  std::uint64_t interactions_ = 0;
  SingleRecord record_;
  Budget budget_;                    // The budget of the current round.
  std::span<const Event> unloaded_;  // The events of the current round whose users are not loaded yet.
  std::uint64_t reads_at_load_ = 0, reads_at_round_ = 0;
  Delta delta_;
  RoundChanges changes_;
  std::size_t changes_noted_ = 0, work_since_trim_ = 0;
  bool is_learning_ = false;
};

}  // namespace freshet
