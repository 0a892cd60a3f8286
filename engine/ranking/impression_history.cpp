#include "engine/ranking/impression_history.h"

#include "engine/ranking/spans.h"

namespace freshet {
namespace {

// Clicks over expected clicks are smoothed towards 1, with priors worth this many clicks.
constexpr float kPriorClicksInAGroup = 1, kPriorClicksOfAUser = 3;
// Only this many of an item's tags and attribute values are used.
constexpr std::size_t kMostGroupsOfAnItem = 12;

}  // namespace

// A group is a tag, or a value of an attribute, that several items have.
template <class Visit>
void ImpressionHistory::for_each_group_of(ItemId item, const Visit& visit) const {
  const TermIndex& index = view_.cells.catalog().terms();
  std::size_t visited = 0;
  for (const TermId term : index.terms_of(item)) {
    const TermIndex::TermCount count = index.count_of(term);
    if (count.field < TermIndex::kTags || count.items < 2) continue;
    visit(term, count.field == TermIndex::kTags);
    if (++visited == kMostGroupsOfAnItem) return;
  }
}

void ImpressionHistory::reset(std::string_view user, Time before) {
  view_.cells.find_showings(user, before, showings_);
  skips_.clear();
  by_term_.clear();
  Sums all;
  for (const Showing& showing : showings_) {
    const Sums own{showing.is_clicked ? 1.0F : 0.0F,
                   view_.feedback.position_bias().of(showing.shown) * view_.feedback.appeal_of(showing.item)};
    const auto add_to = [&own](Sums& sums) { sums = {sums.clicks + own.clicks, sums.expected + own.expected}; };
    add_to(all);
    for_each_group_of(showing.item, [&](TermId term, bool) { add_to(by_term_[term]); });
    Skips& skips = skips_[showing.item];
    skips = {showing.is_clicked ? 0 : skips.times + 1, showing.time};
  }
  click_propensity_ = (all.clicks + kPriorClicksOfAUser) / (all.expected + kPriorClicksOfAUser);
}

ImpressionHistory::Skips ImpressionHistory::skips_of(ItemId item) const {
  const auto found = skips_.find(item);
  return found == skips_.end() ? Skips() : found->second;
}

ImpressionHistory::Affinity ImpressionHistory::affinity_for(ItemId item) const {
  if (by_term_.empty()) return {};
  std::array<float, 2> sums{}, counts{};
  for_each_group_of(item, [&](TermId term, bool is_tag) {
    const auto found = by_term_.find(term);
    if (found == by_term_.end()) return;
    const auto [clicks, expected] = found->second;
    sums[is_tag ? 0 : 1] +=
        rough_log((clicks + kPriorClicksInAGroup) / (click_propensity_ * expected + kPriorClicksInAGroup));
    ++counts[is_tag ? 0 : 1];
  });
  return {sums[0] / std::max(1.0F, counts[0]), sums[1] / std::max(1.0F, counts[1])};
}

}  // namespace freshet
