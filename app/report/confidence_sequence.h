#pragma once

#include <optional>
#include <span>

#include "app/messages/estimate.h"

namespace freshet {

// Intervals and tests that hold at all times at once, so that one may look every day and stop at any.
// docs/experiments.md gives the formulas.

// Of one number for each user.
struct UserTotals {
  double users = 0, sum = 0, squares = 0;
  // The clicks or purchases behind the sum. They measure how far the experiment has come: users would not, since those
  // who return add evidence without adding to their count.
  double conversions = 0;

  double mean() const { return users > 0 ? sum / users : 0; }
};

// With fewer users, a variance cannot be trusted and there is no interval.
inline constexpr double kFewestUsersToJudge = 100;

// Each misses the truth, at any time, with at most the chance `risk`.
std::optional<Interval> interval_of_mean(const UserTotals& arm, double risk);
std::optional<Interval> interval_of_difference(const UserTotals& arm, const UserTotals& control, double risk);
// Of the ratio of the means, less 1. It holds 0 exactly when the difference's does. None while the control's mean may
// be 0.
std::optional<Interval> interval_of_lift(const UserTotals& arm, const UserTotals& control, double risk);

// Whether the counts are too far from the shares, which add up to 1, for chance.
bool is_uneven_split(std::span<const double> counts, std::span<const double> shares, double risk);

}  // namespace freshet
