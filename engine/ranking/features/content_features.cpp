#include "engine/ranking/features/content_features.h"

#include <cmath>

namespace freshet {

ContentFeatures::ContentFeatures(FeatureSchema& schema)
    : sums_{schema.add("alike_last"),  schema.add("alike_now", 0.5F), schema.add("alike_lately", 1),
            schema.add("alike_all"),   schema.add("rare_last"),       schema.add("rare_now"),
            schema.add("rare_lately"), schema.add("rare_all")},
      share_(schema.add("alike_share", 0.5F)),
      best_(schema.add("best_alike")),
      detail_(schema.add("alike_detail")) {}

void ContentFeatures::prefetch(Evidence& evidence, std::span<const ItemId> items) const {
  if (evidence.content() != nullptr) evidence.view.cells.catalog().terms().prefetch_terms(items);
}

void ContentFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  constexpr float kMaxReasonStrength =
      0.4F;  // This cap lets reasons based on behaviour win over those based on content.
  const ContentSimilarity* const content = evidence.content();
  if (content == nullptr || !content->has_terms()) return;
  std::array<float*, 8> columns{};
  std::ranges::transform(sums_, columns.begin(), [&table](std::size_t feature) { return table.add_column(feature); });
  float best = kTinyDivisor, *const details = table.add_column(detail_);
  reason_strengths_.clear();

  for (const ItemId item : items) {
    const float norm = content->norm_of(item);
    details[reason_strengths_.size()] = norm / 8;
    const ContentSimilarity::Sums sums = content->by_terms(item, norm);
    for (std::size_t sum = 0; sum < sums.size(); ++sum)
      columns[sum][reason_strengths_.size()] = 2 * std::sqrt(sums[sum]);
    best = std::max(best, reason_strengths_.emplace_back(sums[ContentSimilarity::kLately]));
  }
  std::ranges::transform(reason_strengths_, table.add_column(share_), [best](float own) { return own / best; });
  table.shared()[best_] = 2 * best;
  for (float& strength : reason_strengths_) strength *= kMaxReasonStrength / best;
  table.offer_reason(Reason::kAlike, reason_strengths_.data());
}

}  // namespace freshet
