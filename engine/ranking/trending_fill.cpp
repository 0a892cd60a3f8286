#include "engine/ranking/trending_fill.h"

#include <cfloat>
#include <cmath>

namespace freshet {
namespace {

using Entry = DecayedCounts::Entry;

// The `wanted` accepted items with the best scores, times their appeal.
std::vector<Entry> best_trending(const Cells& cells, const DecayedCounts& counts, std::size_t count, std::size_t wanted,
                                 std::size_t most_scanned, const std::function<bool(ItemId)>& accept) {
  const RatingSense ratings(cells);
  const auto leads = std::bind_front(&DecayedCounts::leads, &counts);
  std::vector<Entry> best;
  const auto offer = [&](Entry entry) {
    if (best.size() == wanted && entry.score < best.back().score) return false;
    if (!accept(entry.id)) return true;
    if (const float appeal = ratings.appeal(entry.id); appeal < 1) entry.score += std::log2(appeal);
    best.insert(std::ranges::upper_bound(best, entry, leads), entry);
    if (best.size() > wanted) best.pop_back();
    return true;
  };
  const std::span<const Entry> leaders = counts.leaders(count);
  if (!std::ranges::all_of(leaders, offer) || leaders.size() < DecayedCounts::kSureLeaders) return best;
  if (best.size() == wanted && !leads(leaders.back(), best.back())) return best;
  const std::size_t items = cells.catalog().size();
  for (auto item = static_cast<ItemId>(items - std::min(items, most_scanned)); item < items; ++item) {
    if (counts[item].empty()) continue;
    if (const Entry entry{item, counts.score(item, count)}; leads(leaders.back(), entry)) offer(entry);
  }
  return best;
}

}  // namespace

void fill_with_trending(const View& view, bool personal, std::size_t count, std::size_t most_scanned,
                        const std::function<bool(ItemId)>& accept, std::vector<Pick>& picks) {
  const std::size_t which = view.trending.best_count();
  // Counts of users cannot be compared with a model's scores, and scores must not rise down the list.
  float ceiling = picks.empty() ? INFINITY : std::min(0.0F, picks.back().score);
  const auto fill = [&](const DecayedCounts& counts, const std::function<bool(ItemId)>& takes) {
    if (picks.size() >= count) return;
    for (const Entry& entry : best_trending(view.cells, counts, which, count - picks.size(), most_scanned, takes)) {
      ceiling = std::min(ceiling, std::max(static_cast<float>(counts.votes_of(entry.score, which)), FLT_MIN));
      picks.push_back({entry.id, ceiling, Reason::kTrending});
    }
  };
  const DecayedCounts& established = view.trending.established();
  if (personal) fill(established, accept);
  fill(view.trending.everyone(), [&](ItemId item) { return (!personal || established[item].empty()) && accept(item); });
}

}  // namespace freshet
