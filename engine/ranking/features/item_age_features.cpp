#include "engine/ranking/features/item_age_features.h"

#include "engine/ranking/spans.h"

namespace freshet {

ItemAgeFeatures::ItemAgeFeatures(FeatureSchema& schema)
    : item_age_(schema.add("item_age")),
      seed_age_(schema.add("seed_age")),
      age_gap_(schema.add("age_gap")),
      first_vote_gap_(schema.add("first_vote_gap")) {}

void ItemAgeFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  const Trending& trending = evidence.view.trending;
  const DecayedCounts& counts = trending.established();
  float* const ages = table.add_column(item_age_);
  std::ranges::transform(
      items, ages, [&counts, now = evidence.now()](ItemId item) { return minutes_between(counts[item].first, now); });
  table.take_logs(ages, 1, 1, 2 / kLogOfAWeek, -2);

  const std::span<const Cell> seeds = evidence.seeds();
  if (seeds.empty()) return;
  float weight = 1, weights = kTinyDivisor, seed_age = 0;
  for (const Cell& seed : seeds) {
    seed_age += weight * log_span(trending.counters_of(seed.id).first, seed.time);
    weights += weight;
    weight *= kSeedDecay;
  }
  table.shared()[seed_age_] = seed_age /= weights;
  std::transform(ages, ages + table.padded_size(), table.add_column(age_gap_),
                 [of_seeds = 2 * seed_age - 2](float own) { return std::abs(own - of_seeds); });

  float* const gaps = table.add_column(first_vote_gap_);
  std::ranges::transform(items, gaps, [&counts, last = trending.counters_of(seeds.front().id).first](ItemId item) {
    return minutes_between(std::min(counts[item].first, last), std::max(counts[item].first, last));
  });
  table.take_logs(gaps, 1, 1, 2 / kLogOfAWeek, -2);
}

}  // namespace freshet
