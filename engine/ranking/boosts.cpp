#include "engine/ranking/boosts.h"

#include <algorithm>
#include <cfloat>

namespace freshet {

void Boosts::clear() {
  boosts_.clear();
  brought_.clear();
  greatest_factor_ = 1;
}

void Boosts::add(std::shared_ptr<const ItemSet> items, double factor) {
  boosts_.emplace_back(std::move(items), static_cast<float>(factor));
  greatest_factor_ = std::min(FLT_MAX, greatest_factor_ * std::max(1.0F, boosts_.back().second));
}

void Boosts::bring_in(const View& view, const Eligibility& eligibility) {
  // These limits admit all the items of a typical campaign. If a boost covers half the catalogue, the model finds the
  // best of those items by itself.
  constexpr std::size_t kTrendingOfEach = 20, kMostOfEach = 100;
  for (const auto& boost : boosts_) {
    if (boost.second <= 1) continue;
    const std::size_t first = brought_.size();
    for (const DecayedCounts::Entry& leader : view.trending.everyone().leaders(view.trending.best_count())) {
      if (brought_.size() == first + kTrendingOfEach) break;
      if (boost.first->contains(leader.id) && eligibility.allows(leader.id)) brought_.push_back(leader.id);
    }
    const auto take = [&](ItemId item) {
      if (eligibility.allows(item) && std::find(brought_.begin() + first, brought_.end(), item) == brought_.end())
        brought_.push_back(item);
      return brought_.size() < first + kMostOfEach;
    };
    if (eligibility.restriction() == nullptr) {
      boost.first->visit_while(take);
      continue;
    }
    ItemSet both = *boost.first;
    both.intersect(*eligibility.restriction());
    both.visit_while(take);
  }
}

float Boosts::boosted(ItemId item, float score) const {
  for (const auto& [items, factor] : boosts_) {
    if (items->contains(item)) score = std::clamp(score < 0 ? score / factor : score * factor, -FLT_MAX, FLT_MAX);
  }
  return score;
}

float Boosts::boosted_from_floor(ItemId item, float score, float best) const {
  // With this floor, a factor above 200 puts an item first, while a small factor cannot push in an irrelevant item.
  constexpr float kFloorShare = 1.0F / 200;
  const float floor = kFloorShare * best;
  // Adding half of the score keeps the items near the floor in their original order.
  return boosted(item, boosted(item, 1) > 1 ? std::max(score, floor + score / 2) : score);
}

std::vector<Pick> Boosts::brought_picks(float best) const {
  std::vector<Pick> picks;
  for (const ItemId item : brought_) {
    if (boosted(item, 1) > 1) picks.push_back({item, boosted_from_floor(item, 0, best), Reason::kBoosted});
  }
  std::ranges::stable_sort(picks, std::greater{}, &Pick::score);
  return picks;
}

}  // namespace freshet
