#include "engine/ranking/features/vector_features.h"

#include <algorithm>

namespace freshet {

VectorFeatures::VectorFeatures(FeatureSchema& schema)
    : means_{schema.add("vector_last"), schema.add("vector_now", 1), schema.add("vector_lately", 3)},
      share_(schema.add("vector_share", 1)),
      best_(schema.add("best_vector")) {}

void VectorFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  constexpr float kMaxReasonStrength =
      0.4F;  // This cap lets reasons based on behaviour win over those based on content.
  if (evidence.view.cells.catalog().vectors().empty() || evidence.content() == nullptr) return;
  const VectorSimilarity& vectors = evidence.content()->vectors();
  if (!vectors.applies()) return;
  std::array<float*, VectorSimilarity::kMeans> columns{};
  std::ranges::transform(means_, columns.begin(), [&table](std::size_t feature) { return table.add_column(feature); });
  float best = kTinyDivisor;
  reason_strengths_.clear();
  for (std::size_t at = 0; at < items.size(); ++at) {
    for (const auto mean : {VectorSimilarity::kLast, VectorSimilarity::kNow, VectorSimilarity::kLately})
      columns[mean][at] = 2 * vectors.to(items[at], mean);
    best = std::max(best, reason_strengths_.emplace_back(std::max(0.0F, columns[VectorSimilarity::kLately][at])));
  }
  std::ranges::transform(reason_strengths_, table.add_column(share_), [best](float own) { return own / best; });
  table.shared()[best_] = best;
  for (float& strength : reason_strengths_) strength *= kMaxReasonStrength / best;
  table.offer_reason(Reason::kAlike, reason_strengths_.data());
}

}  // namespace freshet
