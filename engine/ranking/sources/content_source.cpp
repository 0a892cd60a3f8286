#include "engine/ranking/sources/content_source.h"

namespace freshet {

ContentSource::ContentSource(FeatureSchema& schema)
    : sums_{schema.add("alike_last"),  schema.add("alike_now", 0.5F), schema.add("alike_lately", 1),
            schema.add("alike_all"),   schema.add("rare_last"),       schema.add("rare_now"),
            schema.add("rare_lately"), schema.add("rare_all")},
      share_(schema.add("alike_share", 0.5F)),
      best_(schema.add("best_alike")),
      detail_(schema.add("alike_detail")) {}

void ContentSource::propose(const ListRequest& request, Candidates& candidates) {
  Likeness& likeness = request.signals.likeness();
  applies_ = likeness.reset(request.signals.seeds());
  if (applies_ && !request.scores_all)
    candidates.propose(likeness.find(request.eligibility, request.eligibility.restriction() != nullptr ? 100 : 25),
                       Reason::kAlike);
}

void ContentSource::prefetch(const ListRequest& request, std::span<const ItemId> items) const {
  if (applies_) request.view.cells.catalog().terms().prefetch_terms(items);
}

void ContentSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  if (!applies_) return;
  std::array<float*, 8> columns{};
  std::ranges::transform(sums_, columns.begin(), [&table](std::size_t feature) { return table.add_column(feature); });
  float best = 1e-6F, *const details = table.add_column(detail_);
  claims_.clear();

  for (const ItemId item : candidates.items()) {
    const float norm = request.signals.likeness().norm_of(item);
    details[claims_.size()] = norm / 8;
    const Likeness::Sums sums = request.signals.likeness().to(item, norm);
    for (std::size_t sum = 0; sum < sums.size(); ++sum) columns[sum][claims_.size()] = 2 * std::sqrt(sums[sum]);
    best = std::max(best, claims_.emplace_back(sums[Likeness::kLately]));
  }
  std::ranges::transform(claims_, table.add_column(share_), [best](float own) { return own / best; });
  table.shared()[best_] = 2 * best;
  for (float& claim : claims_) claim *= 0.4F / best;  // What people did is the better reason.
  candidates.claim(Reason::kAlike, claims_.data());
}

}  // namespace freshet
