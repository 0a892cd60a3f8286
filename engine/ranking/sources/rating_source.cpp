#include "engine/ranking/sources/rating_source.h"

namespace freshet {

RatingSource::RatingSource(FeatureSchema& schema) : mean_rating_(schema.add("mean_rating")) {}

void RatingSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  const Cells& cells = request.view.cells;
  const std::optional<RatingScale> scale = cells.scale();
  if (!scale || scale->highest <= scale->lowest) return;
  const float per_rating = 4.0F / static_cast<float>(scale->highest - scale->lowest);
  const auto mean_rating = static_cast<float>(cells.mean_rating());
  std::ranges::transform(candidates.items(), table.add_column(mean_rating_), [&](ItemId item) {
    const ItemTotals& totals = cells.catalog().totals(item);
    const auto ratings = static_cast<float>(totals.ratings);
    return std::clamp(per_rating * (static_cast<float>(totals.rating_sum) - mean_rating * ratings) / (ratings + 3),
                      -3.0F, 3.0F);
  });
}

}  // namespace freshet
