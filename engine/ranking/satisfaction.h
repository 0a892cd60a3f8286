#pragma once

#include "engine/cells/cells.h"

namespace freshet {

// Estimates how satisfied users were with an item, from their ratings and engagement. Both are measured as a shortfall:
// how far a value lies below the global mean, as a fraction of the distance from that mean to the bottom of the scale.
// The measure therefore works on any scale, and a log of mostly low ratings, or of videos that few finish, does not
// count as all disappointment.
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

  // Returns 0 for a cell with a fair rating or engagement, or with neither, and up to 1 for a poor one.
  float disappointment(const Cell& cell) const {
    // Disappointment starts at a shortfall of kTolerated, and reaches 1 after a further kRamp.
    constexpr float kTolerated = 0.3F, kRamp = 0.25F;
    if (!cell.rated() && cell.engagement == 0) return 0;
    const float shortfall = cell.rated() ? (mean_rating_ - static_cast<float>(cell.value)) * per_rating_
                                         : (mean_steps_ - static_cast<float>(cell.engagement - 1)) * per_step_;
    return std::clamp((shortfall - kTolerated) / kRamp, 0.0F, 1.0F);
  }

  // Returns a factor for the item's chance of being chosen. It is 1 for most items, and nearly 0 for an item that
  // disappointed all its users.
  float choice_factor(ItemId item) const {
    // The prior keeps a single user from condemning an item. An item with a shortfall of up to a half is not penalised.
    constexpr float kPriorUsers = 1, kFair = 0.5F;
    const float share = std::clamp(mean_for(item, kPriorUsers) / kFair, kLeastShare, 1.0F);
    return share * share;
  }

  // Returns the expected satisfaction with the item, where 1 is average. It multiplies the item's chance of a click.
  float click_value(ItemId item) const {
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
