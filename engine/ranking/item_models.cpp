#include "engine/ranking/item_models.h"

#include <cmath>

namespace freshet {
namespace {

// Makes one pick of each item's, with the reason of the strongest and the seeds of the strongest three.
void sum_by_item(std::vector<Pick>& picks) {
  std::ranges::stable_sort(picks, [](const Pick& left, const Pick& right) {
    return left.item != right.item ? left.item < right.item : left.score > right.score;
  });
  std::size_t kept = 0;
  for (const Pick& pick : picks) {
    if (kept == 0 || picks[kept - 1].item != pick.item) {
      picks[kept++] = pick;
      continue;
    }
    Pick& sum = picks[kept - 1];
    sum.score += pick.score;
    sum.support = std::max(sum.support, pick.support);
    auto* const free = std::ranges::find(sum.because, kNoId);
    if (free != sum.because.end() && std::ranges::count(sum.because, pick.because[0]) == 0) *free = pick.because[0];
  }
  picks.resize(kept);
}

std::vector<ItemId> newest_distinct(std::span<const ItemId> items, std::size_t most) {
  std::vector<ItemId> distinct;
  for (auto item = items.rbegin(); item != items.rend() && distinct.size() < most; ++item) {
    if (std::ranges::count(distinct, *item) == 0) distinct.push_back(*item);
  }
  return distinct;
}

}  // namespace

void pick_similar(const View& view, std::span<const ItemId> items, const Eligibility& eligibility, Likeness& likeness,
                  std::vector<Pick>& picks) {
  const Neighbors& lists = view.item_neighbors;
  for (const ItemId seed : newest_distinct(items, kSeeds)) {
    const std::size_t first = picks.size();
    const auto add = [&](std::span<const Neighbor> neighbors) {
      for (const Neighbor& neighbor : neighbors) {
        if (eligibility.allows(neighbor.id))
          picks.push_back({neighbor.id, neighbor.score, Reason::kSimilar, {seed, kNoId, kNoId}});
      }
    };
    const bool is_kept = reads_item_neighbors(view.settings);
    if (is_kept) add(lists.top(seed));
    // A list that is not full holds every neighbour.
    if (!is_kept || (2 * (picks.size() - first) < view.settings.neighbors.k &&
                     lists.top(seed).size() == view.settings.neighbors.k)) {
      picks.resize(first);
      add(lists.compute(seed, view.settings.neighbors.k,
                        [&eligibility](ItemId item) { return eligibility.allows(item); }));
    }

    const Cell cell{.id = seed};
    if (!likeness.reset({&cell, 1})) continue;
    const std::span<const ItemId> found = likeness.find(eligibility, 50);
    std::vector<ItemId> alike(found.begin(), found.end());
    std::transform(picks.begin() + first, picks.end(), std::back_inserter(alike),
                   [](const Pick& pick) { return pick.item; });
    // What people do takes over as the seed gains users.
    const float weight = 0.05F + 0.5F / (1 + static_cast<float>(view.cells.catalog().totals(seed).users) / 10);
    for (const ItemId item : sort_unique(alike))
      picks.push_back({item, weight * likeness.to(item)[Likeness::kLast], Reason::kAlike, {seed, kNoId, kNoId}});
  }
  sum_by_item(picks);
}

void pick_together(const View& view, std::span<const ItemId> items, const Eligibility& eligibility,
                   std::vector<Pick>& picks) {
  const NeighborSettings& settings = view.settings.neighbors;
  const auto buyers_of = [&view](ItemId item) { return static_cast<double>(view.cells.catalog().totals(item).buyers); };
  OrderPairs::Row scratch;
  const std::vector<ItemId> seeds = newest_distinct(items, SIZE_MAX);
  for (const ItemId seed : seeds) {
    for (const auto [item, users] : view.order_pairs.of(seed, scratch)) {
      if (static_cast<std::size_t>(users) < settings.min_support || !eligibility.allows(item)) continue;
      const double both = users,
                   score = both * both / (std::sqrt(buyers_of(seed) * buyers_of(item)) * (both + settings.shrink));
      picks.push_back({item,
                       static_cast<float>(score),
                       Reason::kTogether,
                       {seed, kNoId, kNoId},
                       static_cast<std::uint32_t>(users)});
    }
  }
  if (seeds.size() > 1) sum_by_item(picks);
}

}  // namespace freshet
