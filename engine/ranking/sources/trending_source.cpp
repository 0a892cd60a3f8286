#include "engine/ranking/sources/trending_source.h"

#include "engine/ranking/spans.h"

namespace freshet {
namespace {

constexpr std::size_t kTenDays = 3;
// Less than this many users is as good as none.
constexpr float kFewestUsers = 0.1F;

float decay_per_minute(const DecayedCounts& counts, std::size_t count) {
  return -static_cast<float>(kMinute) / static_cast<float>(counts.half_life(count));
}

}  // namespace

TrendingSource::TrendingSource(FeatureSchema& schema)
    : trends_{schema.add("trend_10m"),       schema.add("trend_2h"),   schema.add("trend_1d", 0.5F),
              schema.add("trend_10d", 0.5F), schema.add("trend_120d"), schema.add("trend_all")},
      popularity_gap_(schema.add("popularity_gap")),
      seed_popularity_(schema.add("seed_popularity")),
      seed_burst_(schema.add("seed_burst")) {}

void TrendingSource::propose(const ListRequest& request, Candidates& candidates) {
  constexpr std::size_t kOfEachCount = 6;
  std::array<ItemId, kOfEachCount> items{};
  std::size_t found = 0;
  for (std::size_t count = 0; count < DecayedCounts::kCounts; ++count) {
    std::span<const DecayedCounts::Entry> leaders = request.view.trending.established().leaders(count);
    for (std::size_t wanted = kOfEachCount; wanted > 0 && !leaders.empty();) {
      const std::size_t size = std::min(wanted, leaders.size());
      std::ranges::transform(leaders.first(size), items.begin(), &DecayedCounts::Entry::id);
      leaders = leaders.subspan(size);
      wanted -= candidates.propose(std::span(items).first(size), Reason::kTrending);
      if (count == DecayedCounts::kAllTime) found = kOfEachCount - wanted;
    }
  }
  if (found < kOfEachCount && request.eligibility.restriction() != nullptr) propose_within_filter(request, candidates);
}

void TrendingSource::propose_within_filter(const ListRequest& request, Candidates& candidates) {
  constexpr std::size_t kWanted = 60;
  const Catalog& catalog = request.view.cells.catalog();
  most_used_.assign(kWanted, {Catalog::standing_with(0), kNoId});  // A heap, with the least on top.
  request.eligibility.scan([&](ItemId item) {
    const std::uint8_t standing = catalog.standing(item);
    if (standing <= most_used_.front().first || !request.eligibility.allows(item)) return true;
    std::ranges::pop_heap(most_used_, std::greater{});
    most_used_.back() = {standing, item};
    std::ranges::push_heap(most_used_, std::greater{});
    return true;
  });
  for (const auto& [standing, item] : most_used_) {
    if (item != kNoId) prefetch_line(&request.view.trending.established()[item]);
  }
  for (const auto& [standing, item] : most_used_) {
    if (item != kNoId && !request.view.trending.established()[item].empty())
      candidates.propose({&item, 1}, Reason::kTrending);
  }
}

void TrendingSource::describe_seeds(const ListRequest& request, FeatureTable& table) const {
  const Trending& trending = request.view.trending;
  const Time present = request.view.cells.clock().present();
  float weight = 1, weights = 1e-6F, popularity = 0, burst = 0;
  for (const Cell& seed : request.signals.seeds()) {
    const DecayedCounts::Counters& counters = trending.counters_of(seed.id);
    const auto users = static_cast<float>(counters.votes);
    const float lately =
        static_cast<float>(counters.decayed[kTenDays]) *
        rough_exp2(minutes_between(counters.newest, present) * decay_per_minute(trending.established(), kTenDays));
    popularity += weight * rough_log2(kFewestUsers + users) / 4;
    burst += weight * rough_log2((1 + lately) / (1 + users)) / 2;
    weights += weight;
    weight *= 0.8F;
  }
  table.shared()[seed_popularity_] = popularity / weights;
  table.shared()[seed_burst_] = burst / weights;
}

void TrendingSource::prefetch(const ListRequest& request, std::span<const ItemId> items) const {
  for (const ItemId item : items) prefetch_line(&request.view.trending.established()[item]);
}

void TrendingSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  constexpr std::size_t kAllTime = DecayedCounts::kAllTime;
  const DecayedCounts& counts = request.view.trending.established();
  const Time present = request.view.cells.clock().present();
  const std::span<const ItemId> items = candidates.items();
  describe_seeds(request, table);
  std::array<float*, DecayedCounts::kCounts> columns{};
  for (std::size_t count = 0; count < columns.size(); ++count) columns[count] = table.add_column(trends_[count]);
  idle_minutes_.assign(table.padded_size(), 0);
  for (std::size_t at = 0; at < items.size(); ++at) {
    const DecayedCounts::Counters& counters = counts[items[at]];
    idle_minutes_[at] = minutes_between(counters.newest, present);
    for (std::size_t count = 0; count < kAllTime; ++count)
      columns[count][at] = static_cast<float>(counters.decayed[count]);
    columns[kAllTime][at] = static_cast<float>(counters.votes);
  }
  for (std::size_t count = 0; count < kAllTime; ++count) {
    const float decay = decay_per_minute(counts, count), *const minutes = idle_minutes_.data();
    float* const votes = columns[count];
    vectorised([=, size = idle_minutes_.size()] {
      for (std::size_t at = 0; at < size; ++at) votes[at] *= rough_exp2(decay * minutes[at]);
    });
  }
  const auto offset_of = [&](std::size_t count) {
    const auto leaders = counts.leaders(count);
    const auto most_users = static_cast<float>(leaders.empty() ? 0 : counts.votes_of(leaders.front().score, count));
    return 0.75F - rough_log2(kFewestUsers + most_users) / 4;
  };
  for (std::size_t count = 0; count < columns.size(); ++count)
    table.take_logs(columns[count], kFewestUsers, 1, 0.25F, offset_of(count));
  if (request.signals.seeds().empty()) return;
  const float of_seeds = table.shared()[seed_popularity_] += offset_of(kAllTime);
  std::transform(columns.back(), columns.back() + table.padded_size(), table.add_column(popularity_gap_),
                 [of_seeds](float own) { return 2 * std::abs(own - of_seeds); });
}

}  // namespace freshet
