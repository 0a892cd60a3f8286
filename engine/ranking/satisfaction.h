#pragma once

#include "engine/cells/cells.h"

namespace freshet {

// What ratings and engagement say beyond "was chosen". Both are measured as a shortfall: the share of the way from
// their mean down to the bottom of their scale. So they mean the same on any scale, and a log of mostly low ratings, or
// of videos that few finish, is not all disappointment.
class Satisfaction {
 public:
  explicit Satisfaction(const Cells& cells)
      : catalog_(cells.catalog()),
        mean_rating_(static_cast<float>(cells.mean_rating())),
        mean_steps_(catalog_.mean_engagement() * (kFullEngagement - 1)),
        per_step_(mean_steps_ > 0 ? 1 / mean_steps_ : 0) {
    const std::optional<RatingScale> scale = cells.scale();
    if (scale && mean_rating_ >= static_cast<float>(scale->lowest + 1))
      per_rating_ = 1 / (mean_rating_ - static_cast<float>(scale->lowest));
  }

  bool is_known() const { return per_rating_ > 0 || per_step_ > 0; }

  // 0 for a cell that says nothing or is fair, and up to 1 for a poor one.
  float disappointment(const Cell& cell) const {
    // The shortfall at which it begins, and how much further it is complete.
    constexpr float kTolerated = 0.3F, kRamp = 0.25F;
    if (!cell.rated() && cell.engagement == 0) return 0;
    const float shortfall = cell.rated() ? (mean_rating_ - static_cast<float>(cell.value)) * per_rating_
                                         : (mean_steps_ - static_cast<float>(cell.engagement - 1)) * per_step_;
    return std::clamp((shortfall - kTolerated) / kRamp, 0.0F, 1.0F);
  }

  // 1 for most items, and next to 0 for one that let all its users down. It multiplies the item's chance of being
  // chosen.
  float appeal(ItemId item) const {
    // One user cannot condemn an item alone, and one whose mean is half way up to the mean of all loses nothing.
    constexpr float kPriorUsers = 1, kFair = 0.5F;
    const float share = std::clamp(mean_for(item, kPriorUsers) / kFair, kLeastShare, 1.0F);
    return share * share;
  }

  // What a user can expect to get out of the item, against the usual 1. It multiplies the item's chance of a click.
  float worth(ItemId item) const {
    constexpr float kPriorUsers = 2;
    return std::max(kLeastShare, mean_for(item, kPriorUsers));
  }

 private:
  static constexpr float kLeastShare = 0.01F;

  float mean_for(ItemId item, float prior_users) const {
    const ItemTotals& totals = catalog_.totals(item);
    const float shortfall =
        (mean_rating_ * static_cast<float>(totals.ratings) - static_cast<float>(totals.rating_sum)) * per_rating_ +
        (mean_steps_ * static_cast<float>(totals.engaged) - static_cast<float>(totals.engagement_sum)) * per_step_;
    return 1 - shortfall / (static_cast<float>(totals.users) + prior_users);
  }

  const Catalog& catalog_;
  float mean_rating_, mean_steps_, per_step_, per_rating_ = 0;
};

}  // namespace freshet
