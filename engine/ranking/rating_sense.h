#pragma once

#include "engine/cells/cells.h"

namespace freshet {

// What ratings say beyond "was chosen". They are measured from the bottom of the scale to the mean rating, so that they
// mean the same on any scale, and a log of mostly low ratings is not all disappointment.
class RatingSense {
 public:
  explicit RatingSense(const Cells& cells) : catalog_(cells.catalog()), mean_(static_cast<float>(cells.mean_rating())) {
    const std::optional<RatingScale> scale = cells.scale();
    if (scale && mean_ >= static_cast<float>(scale->lowest + 1))
      per_span_ = 1 / (mean_ - static_cast<float>(scale->lowest));
  }

  bool has_ratings() const { return per_span_ > 0; }

  // 0 for a cell without a rating or with a fair one, and up to 1 for a poor one.
  float disappointment(const Cell& cell) const {
    // As shares of the way from the mean down to the bottom: where it begins, and how much further it is complete.
    constexpr float kTolerated = 0.3F, kRamp = 0.25F;
    if (!cell.rated()) return 0;
    return std::clamp((shortfall(mean_ - static_cast<float>(cell.value)) - kTolerated) / kRamp, 0.0F, 1.0F);
  }

  // 1 for most items, and next to 0 for one that all its users rated at the bottom. It multiplies the item's scores.
  float appeal(ItemId item) const {
    // One user cannot condemn an item alone, and one whose mean is half way up to the mean of all loses nothing.
    constexpr float kPriorUsers = 1, kFair = 0.5F, kLeastShare = 0.01F;
    const ItemTotals& totals = catalog_.totals(item);
    const float missing = mean_ * static_cast<float>(totals.ratings) - static_cast<float>(totals.rating_sum);
    const float share = std::clamp((1 - shortfall(missing) / (static_cast<float>(totals.users) + kPriorUsers)) / kFair,
                                   kLeastShare, 1.0F);
    return share * share;
  }

 private:
  float shortfall(float below_mean) const { return below_mean * per_span_; }

  const Catalog& catalog_;
  float mean_, per_span_ = 0;
};

}  // namespace freshet
