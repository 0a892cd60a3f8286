#include "engine/ranking/features/rating_features.h"

namespace freshet {

RatingFeatures::RatingFeatures(FeatureSchema& schema)
    : mean_rating_(schema.add("mean_rating")),
      rating_gap_(schema.add("rating_gap")),
      seed_rating_(schema.add("seed_rating")),
      own_rating_(schema.add("own_rating")) {}

void RatingFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  // An item's mean is shrunk towards the global mean. Its deviation is measured on a five-star scale, and capped.
  constexpr float kPriorRatings = 3, kSpanOfStars = 4, kFurthest = 3;
  // The last few ratings show which part of the scale the user is browsing.
  constexpr float kRatingDecay = 0.7F, kLeastWeight = 0.1F;
  const Cells& cells = evidence.view.cells;
  const std::optional<RatingScale> scale = cells.scale();
  if (!scale || scale->highest <= scale->lowest) return;
  const float per_rating = kSpanOfStars / static_cast<float>(scale->highest - scale->lowest);
  const auto mean_rating = static_cast<float>(cells.mean_rating());
  const auto deviation_of = [&](ItemId item) {
    const ItemTotals& totals = cells.catalog().totals(item);
    const auto ratings = static_cast<float>(totals.ratings);
    return std::clamp(
        per_rating * (static_cast<float>(totals.rating_sum) - mean_rating * ratings) / (ratings + kPriorRatings),
        -kFurthest, kFurthest);
  };
  float* const deviations = table.add_column(mean_rating_);
  std::ranges::transform(items, deviations, deviation_of);

  // People often work through a list that is sorted by rating, so the next item tends to be rated like the last.
  float weight = 1, weights = kTinyDivisor, of_seeds = 0, own = 0;
  const std::span<const Cell> recent = evidence.subject().recent;
  for (auto cell = recent.rbegin(); cell != recent.rend() && weight > kLeastWeight; ++cell, weight *= kRatingDecay) {
    of_seeds += weight * deviation_of(cell->id);
    if (cell->rated()) own += weight * per_rating * (static_cast<float>(cell->value) - mean_rating);
    weights += weight;
  }
  table.shared()[seed_rating_] = 2 * (of_seeds /= weights);
  table.shared()[own_rating_] = own / weights;
  std::transform(deviations, deviations + table.size(), table.add_column(rating_gap_),
                 [of_seeds](float deviation) { return 3 * std::abs(deviation - of_seeds); });
}

}  // namespace freshet
