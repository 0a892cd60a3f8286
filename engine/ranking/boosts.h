#pragma once

#include <memory>

#include "engine/models/view.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/pick.h"

namespace freshet {

// The boosts of one list. Each boost multiplies the scores of the items that it matches. A boost above 1 also brings
// some of those items in as candidates, even if the model does not know them.
class Boosts {
 public:
  void clear();
  void add(std::shared_ptr<const ItemSet> items, double factor);
  // Chooses the items to bring in. Call it after the last `add`.
  void bring_in(const View& view, const Eligibility& eligibility);

  bool empty() const { return boosts_.empty(); }
  float greatest_factor() const { return greatest_factor_; }
  float boosted(ItemId item, float score) const;

  std::span<const ItemId> brought() const { return brought_; }
  // Multiplying cannot lift a score that is nearly 0. So this first raises a promoted item's score to a floor, which is
  // a small fraction of `best`, the model's best score.
  float boosted_from_floor(ItemId item, float score, float best) const;
  // Returns the items that were brought in, best first, scored as if the model had given them 0.
  std::vector<Pick> brought_picks(float best) const;

 private:
  std::vector<std::pair<std::shared_ptr<const ItemSet>, float>> boosts_;
  float greatest_factor_ = 1;
  std::vector<ItemId> brought_;
};

}  // namespace freshet
