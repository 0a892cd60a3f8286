#pragma once

#include <memory>

#include "engine/models/view.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/pick.h"

namespace freshet {

// The boosts of one list. Each multiplies the scores of the items that it matches. One above 1 also brings some of them
// in, whether or not the model knows them.
class Boosts {
 public:
  void clear();
  void add(std::shared_ptr<const ItemSet> items, double factor);
  // After the last `add`.
  void bring_in(const View& view, const Eligibility& eligibility);

  bool empty() const { return boosts_.empty(); }
  float greatest_factor() const { return greatest_factor_; }
  float boosted(ItemId item, float score) const;

  std::span<const ItemId> brought() const { return brought_; }
  // A factor cannot raise a score that is next to 0. So an item that is raised starts from a floor, which is a small
  // share of the model's best score.
  float boosted_from_floor(ItemId item, float score, float best) const;
  // Those that were brought in, as if the model gave them 0, best first.
  std::vector<Pick> brought_picks(float best) const;

 private:
  std::vector<std::pair<std::shared_ptr<const ItemSet>, float>> boosts_;
  float greatest_factor_ = 1;
  std::vector<ItemId> brought_;
};

}  // namespace freshet
