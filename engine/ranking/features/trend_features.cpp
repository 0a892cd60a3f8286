#include "engine/ranking/features/trend_features.h"

#include "engine/ranking/spans.h"

namespace freshet {
namespace {

constexpr std::size_t kTenDays = 3;
// This is added before taking logarithms, so that much smaller counts look like 0.
constexpr float kFewestUsers = 0.1F;

float decay_per_minute(const DecayedCounts& counts, std::size_t count) {
  return -static_cast<float>(kMinute) / static_cast<float>(counts.half_life(count));
}

}  // namespace

TrendFeatures::TrendFeatures(FeatureSchema& schema)
    : trends_{schema.add("trend_10m"),       schema.add("trend_2h"),   schema.add("trend_1d", 0.5F),
              schema.add("trend_10d", 0.5F), schema.add("trend_120d"), schema.add("trend_all")},
      popularity_gap_(schema.add("popularity_gap")),
      seed_popularity_(schema.add("seed_popularity")),
      seed_burst_(schema.add("seed_burst")) {}

void TrendFeatures::describe_seeds(Evidence& evidence, FeatureTable& table) const {
  const Trending& trending = evidence.view.trending;
  const Time present = evidence.view.cells.clock().present();
  float weight = 1, weights = kTinyDivisor, popularity = 0, burst = 0;
  for (const Cell& seed : evidence.seeds()) {
    const DecayedCounts::Counters& counters = trending.counters_of(seed.id);
    const auto users = static_cast<float>(counters.votes);
    const float lately =
        static_cast<float>(counters.decayed[kTenDays]) *
        rough_exp2(minutes_between(counters.newest, present) * decay_per_minute(trending.established(), kTenDays));
    popularity += weight * rough_log2(kFewestUsers + users) / 4;
    burst += weight * rough_log2((1 + lately) / (1 + users)) / 2;
    weights += weight;
    weight *= kSeedDecay;
  }
  table.shared()[seed_popularity_] = popularity / weights;
  table.shared()[seed_burst_] = burst / weights;
}

void TrendFeatures::prefetch(Evidence& evidence, std::span<const ItemId> items) const {
  for (const ItemId item : items) prefetch_line(&evidence.view.trending.established()[item]);
}

void TrendFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  constexpr std::size_t kAllTime = DecayedCounts::kAllTime;
  const DecayedCounts& counts = evidence.view.trending.established();
  const Time present = evidence.view.cells.clock().present();
  describe_seeds(evidence, table);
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
  if (evidence.seeds().empty()) return;
  const float of_seeds = table.shared()[seed_popularity_] += offset_of(kAllTime);
  std::transform(columns.back(), columns.back() + table.padded_size(), table.add_column(popularity_gap_),
                 [of_seeds](float own) { return 2 * std::abs(own - of_seeds); });
}

}  // namespace freshet
