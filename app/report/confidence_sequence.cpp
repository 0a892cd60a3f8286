#include "app/report/confidence_sequence.h"

#include <algorithm>
#include <cmath>

namespace freshet {
namespace {

// The intervals are tightest at about this many conversions in two equal arms, where a lift of 10% becomes detectable.
constexpr double kTightestAt = 3000;
// The strength, in users, of the prior around the configured shares in the test for an uneven split.
constexpr double kSplitPrior = 500;

// Returns the half-width of the normal-mixture confidence sequence, in standard errors.
double critical_value(double conversions, double risk) {
  const double surprise = -2 * std::log(risk);
  const double progress = conversions * (surprise + std::log1p(surprise)) / kTightestAt;
  return std::sqrt((1 + 1 / progress) * (std::log1p(progress) + surprise));
}

double variance_among(const UserTotals& totals) {
  return std::max(0.0, totals.squares - totals.sum * totals.mean()) / (totals.users - 1);
}

// The squared half widths that each mean adds to a comparison.
struct Margins {
  double arm = 0, control = 0;
};

std::optional<Margins> margins_of(const UserTotals& arm, const UserTotals& control, double risk) {
  const UserTotals both{arm.users + control.users, arm.sum + control.sum, arm.squares + control.squares,
                        arm.conversions + control.conversions};
  if (std::min(arm.users, control.users) < kFewestUsersToJudge || both.conversions <= 0 || both.squares <= 0)
    return std::nullopt;
  // An unequal split is worth only as much as a smaller equal one.
  const double critical =
      critical_value(both.conversions * 4 * arm.users * control.users / both.users / both.users, risk);
  // An arm that has had few conversions by chance also has too low a variance, so use at least the pooled variance.
  const auto margin = [&](const UserTotals& own) {
    return critical * critical * std::max(variance_among(own), variance_among(both)) / own.users;
  };
  return Margins{margin(arm), margin(control)};
}

// std::lgamma is not thread-safe, because it writes to a global.
double log_gamma(double number) {
  int sign = 0;
  return lgamma_r(number, &sign);
}

}  // namespace

std::optional<Interval> interval_of_mean(const UserTotals& arm, double risk) {
  if (arm.users < kFewestUsersToJudge || arm.conversions <= 0) return std::nullopt;
  const double margin = critical_value(2 * arm.conversions, risk) * std::sqrt(variance_among(arm) / arm.users);
  return Interval{std::max(0.0, arm.mean() - margin), arm.mean() + margin};
}

std::optional<Interval> interval_of_difference(const UserTotals& arm, const UserTotals& control, double risk) {
  const std::optional<Margins> margins = margins_of(arm, control, risk);
  if (!margins) return std::nullopt;
  const double difference = arm.mean() - control.mean(), margin = std::sqrt(margins->arm + margins->control);
  return Interval{difference - margin, difference + margin};
}

// Fieller's interval: the ratios r for which (arm's mean - r × control's mean) could be 0.
std::optional<Interval> interval_of_lift(const UserTotals& arm, const UserTotals& control, double risk) {
  const std::optional<Margins> margins = margins_of(arm, control, risk);
  if (!margins) return std::nullopt;
  const double square = control.mean() * control.mean() - margins->control, middle = arm.mean() * control.mean();
  if (square <= 0) return std::nullopt;
  const double root = std::sqrt(std::max(0.0, middle * middle - square * (arm.mean() * arm.mean() - margins->arm)));
  return Interval{std::max(0.0, (middle - root) / square) - 1, (middle + root) / square - 1};
}

// The ratio of the likelihood under a Dirichlet mixture of shares to that under the given shares is a martingale if the
// given shares are true. So it ever exceeds 1 / risk with a chance of at most `risk`.
bool is_uneven_split(std::span<const double> counts, std::span<const double> shares, double risk) {
  double total = 0, log_ratio = 0;
  for (std::size_t at = 0; at < counts.size(); ++at) {
    const double prior = kSplitPrior * shares[at];
    log_ratio += log_gamma(prior + counts[at]) - log_gamma(prior) - counts[at] * std::log(shares[at]);
    total += counts[at];
  }
  return log_ratio + log_gamma(kSplitPrior) - log_gamma(kSplitPrior + total) > -std::log(risk);
}

}  // namespace freshet
