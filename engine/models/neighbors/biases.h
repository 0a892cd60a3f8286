#pragma once

#include "engine/cells/cells.h"

namespace freshet {

// A rating's baseline is the global mean, plus the user's bias, plus the item's. The biases follow from integer sums
// that every event keeps up to date, so they are exact under deletes and need no fitting. All in hundredths.
class Biases {
 public:
  struct OfUser {
    std::size_t ratings = 0;
    double mean = 0;
    double bias = 0;
  };

  explicit Biases(const Cells& cells) : cells_(cells), mean_(cells.mean_rating()) {}

  double global_mean() const { return mean_; }

  double item_mean(ItemId item) const {
    const ItemTotals& totals = cells_.catalog().totals(item);
    return static_cast<double>(totals.rating_sum) / totals.ratings;
  }

  // This estimate does not correct for the biases of the users who rated the item.
  double of_item(ItemId item) const {
    const ItemTotals& totals = cells_.catalog().totals(item);
    return item_bias(static_cast<double>(totals.rating_sum) - totals.ratings * mean_, totals.ratings);
  }

  // Returns the item's bias, given the sum of its ratings' residuals.
  static double item_bias(double residuals, std::size_t ratings) {
    return residuals / (static_cast<double>(ratings) + kItemPrior);
  }

  OfUser of_user(const History& history) const {
    OfUser user;
    history.for_each_cell(cells_.rules(), [&](const Cell& cell) {
      if (!cell.rated()) return;
      ++user.ratings;
      user.mean += cell.value;
      user.bias += cell.value - mean_ - of_item(cell.id);
    });
    user.mean /= std::max<double>(static_cast<double>(user.ratings), 1);
    user.bias /= static_cast<double>(user.ratings) + kUserPrior;
    return user;
  }

 private:
  // A bias is shrunk towards 0, as if there were this many extra ratings without any bias.
  static constexpr double kItemPrior = 4, kUserPrior = 4;

  const Cells& cells_;
  double mean_;
};

}  // namespace freshet
