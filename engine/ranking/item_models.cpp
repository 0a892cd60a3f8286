#include "engine/ranking/item_models.h"

#include <algorithm>

#include "engine/base/interruption.h"

namespace freshet {
namespace {

// Merges the picks of each item into one. It keeps the reason of the strongest, and the seeds of the strongest three.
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

// Estimates, from 0 to 1, how far the two items' common users are explained by purchases. Items that are bought
// together are complements, whereas items that are viewed together may be alternatives.
float share_of_purchases(const Catalog& catalog, ItemId item, ItemId other) {
  constexpr float kBuyersThatExplainAll = 0.5F;
  const auto buyers_of = [&catalog](ItemId each) {
    return static_cast<float>(catalog.totals(each).buyers) /
           static_cast<float>(std::max(1U, catalog.totals(each).users));
  };
  return std::min(1.0F, std::min(buyers_of(item), buyers_of(other)) / kBuyersThatExplainAll);
}

// Adds items whose content is similar to the seed's, and demotes complements. The picks from `first` on must be the
// seed's neighbours.
void add_alike(const Catalog& catalog, ItemId seed, const Eligibility& eligibility, ContentSimilarity& content,
               std::size_t first, std::vector<Pick>& picks) {
  // Ask for more if variants are joined, because the most similar items may all be variants of a few products.
  constexpr std::size_t kWanted = 50, kWantedAmongVariants = 250;
  // The weight of content fades as the seed gains users, so that behaviour takes over.
  constexpr float kLeastWeight = 0.05F, kWeightOfANewItem = 0.5F, kUsersThatHalveIt = 10;
  // A pure complement keeps this fraction of its score. Complements then rank last, but keep their relative order.
  constexpr float kKeptOfAComplement = 0.001F;
  const Cell cell(0, seed);
  if (!content.reset({&cell, 1})) return;
  const std::span<const ItemId> found =
      content.find(eligibility, eligibility.joins_variants() ? kWantedAmongVariants : kWanted);
  std::vector<ItemId> alike(found.begin(), found.end());
  for (Pick& neighbor : std::span(picks).subspan(first)) {
    alike.push_back(neighbor.item);
    const float like = content.to(neighbor.item)[ContentSimilarity::kLast];
    const float bought = share_of_purchases(catalog, seed, neighbor.item);
    neighbor.score *= 1 - bought * (1 - std::max(kKeptOfAComplement, like * like * like));
  }
  const float weight =
      kLeastWeight + kWeightOfANewItem / (1 + static_cast<float>(catalog.totals(seed).users) / kUsersThatHalveIt);
  for (const ItemId item : sort_unique(alike))
    picks.push_back({item, weight * content.to(item)[ContentSimilarity::kLast], Reason::kAlike, {seed, kNoId, kNoId}});
}

}  // namespace

void pick_similar(const View& view, std::span<const ItemId> items, const Eligibility& eligibility,
                  ContentSimilarity& content, std::vector<Pick>& picks) {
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
    // Recompute if the rules reject most of the stored list. That helps only if the list is full, since a shorter list
    // already contains every neighbour.
    if (!is_kept || (2 * (picks.size() - first) < view.settings.neighbors.k &&
                     lists.top(seed).size() == view.settings.neighbors.k)) {
      picks.resize(first);
      add(lists.compute(seed, view.settings.neighbors.k,
                        [&eligibility](ItemId item) { return eligibility.allows(item); }));
    }
    add_alike(view.cells.catalog(), seed, eligibility, content, first, picks);
  }
  sum_by_item(picks);
}

void pick_together(const View& view, std::span<const ItemId> items, const Eligibility& eligibility,
                   std::vector<Pick>& picks) {
  OrderPairs::Row scratch;
  const std::vector<ItemId> seeds = newest_distinct(items, SIZE_MAX);
  for (const ItemId seed : seeds) {
    const std::span<const OrderPairs::Partner> partners = view.order_pairs.of(seed, scratch);
    Interruption::poll(partners.size());
    for (const OrderPairs::Partner& partner : partners) {
      const auto users = static_cast<std::uint32_t>(partner.users);
      if (users < view.settings.neighbors.min_support || !eligibility.allows(partner.item)) continue;
      if (const auto score = static_cast<float>(view.order_pairs.excess_over_chance(seed, partner)); score > 0)
        picks.push_back({partner.item, score, Reason::kTogether, {seed, kNoId, kNoId}, users});
    }
  }
  if (seeds.size() > 1) sum_by_item(picks);
}

}  // namespace freshet
