#pragma once

#include <optional>
#include <span>

#include "app/messages/estimate.h"

namespace freshet {

// Anytime-valid confidence intervals and tests: they stay valid if the user checks every day and stops at any point.
// docs/experiments.md gives the formulas.

// The count, sum and sum of squares of one value per user.
struct UserTotals {
  double users = 0, sum = 0, squares = 0;
  // The clicks or purchases behind the sum. They measure the experiment's progress better than `users` does, because
  // returning users add evidence without raising that count.
  double conversions = 0;

  double mean() const { return users > 0 ? sum / users : 0; }
};

// With fewer users, a variance cannot be trusted and there is no interval.
inline constexpr double kFewestUsersToJudge = 100;

// For each of these, the chance that the interval ever misses the true value is at most `risk`.
std::optional<Interval> interval_of_mean(const UserTotals& arm, double risk);
std::optional<Interval> interval_of_difference(const UserTotals& arm, const UserTotals& control, double risk);
// The lift is the ratio of the means, minus 1. Its interval contains 0 exactly when the difference's interval does.
// Returns nullopt while the control's mean could be 0.
std::optional<Interval> interval_of_lift(const UserTotals& arm, const UserTotals& control, double risk);

// Tests for a sample ratio mismatch: whether the counts differ significantly from the shares, which must add up to 1.
bool is_uneven_split(std::span<const double> counts, std::span<const double> shares, double risk);

}  // namespace freshet
