#pragma once

#include "engine/models/ncf/ncf_learner.h"
#include "engine/models/neighbors/neighbor_models.h"
#include "engine/models/view.h"

namespace freshet {

// Owns the models that the settings ask for, and is the only place that lists them all. Only the thread that owns the
// engine may use it.
class Models {
 public:
  Models(const EngineSettings& settings, const std::uint64_t& seq, Cells& cells, Tables& tables, Workers& workers,
         bool rebuilding);

  // Applies a change of `settings.scenarios`. The change must not turn any model on or off.
  void reconfigure();

  void set_wall_clock(Time now) { wall_clock_.store(now, std::memory_order_relaxed); }  // Any thread may call this.

  std::span<Model* const> all() const { return all_; }
  const View& view() const { return *view_; }

  // These give write access for training a model or processing its queue. A pointer is null if its model is off.
  Neighbors& item_neighbors() { return item_neighbors_.lists(); }
  Neighbors* user_neighbors() { return user_neighbors_ ? &user_neighbors_->lists() : nullptr; }
  Trending& trending() { return trending_; }
  SequenceModel* sequence() { return sequence_ ? &*sequence_ : nullptr; }
  Ncf* ncf() { return ncf_ ? &ncf_->ncf() : nullptr; }

 private:
  void configure(bool rebuilding);

  const EngineSettings& settings_;
  Cells& cells_;
  Scenarios scenarios_;
  ItemNeighborModel item_neighbors_;
  std::optional<UserNeighborModel> user_neighbors_;
  Trending trending_;
  OrderPairs order_pairs_;
  PopularityModel popularity_;
  FieldWeights field_weights_;
  Arrivals arrivals_;
  Feedback feedback_;
  ExplorationTally exploration_;
  std::optional<TransitionCounts> transitions_;
  std::optional<SequenceModel> sequence_;
  std::optional<NcfLearner> ncf_;
  std::atomic<Time> wall_clock_ = kNever;
  std::vector<Model*> all_;
  std::optional<View> view_;
};

}  // namespace freshet
