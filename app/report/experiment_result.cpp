#include "app/report/experiment_result.h"

#include <fmt/format.h>

#include <algorithm>

namespace freshet {
namespace {

constexpr double kFalseWinnerRisk = 0.05, kFalseUnevenRisk = 0.001;
// Once the arms are known to differ by less than this, the experiment is a tie.
constexpr double kNegligibleLift = 0.02;
// A person who returns without logging in counts as a second user in the same arm. So the arms' user counts vary more
// than independent draws would.
constexpr double kUsersPerDraw = 2;

UserTotals totals_for(const ArmOutcomes& arm, Experiment::Goal goal) {
  const auto conversions =
      static_cast<double>(goal == Experiment::Goal::kClicks ? arm.total.clicks : arm.total.purchases);
  return {static_cast<double>(arm.total.users),
          goal == Experiment::Goal::kRevenue ? revenue_of(arm.total) : conversions,
          arm.squares[static_cast<std::size_t>(goal)], conversions};
}

ArmResult measure_arm(const std::string& name, double share, const ArmOutcomes& outcomes) {
  ArmResult arm{name, share, outcomes.total};
  for (std::size_t goal = 0; goal < kGoalNames.size(); ++goal) {
    const UserTotals totals = totals_for(outcomes, static_cast<Experiment::Goal>(goal));
    arm.per_user[goal] = {totals.mean(), interval_of_mean(totals, kFalseWinnerRisk)};
  }
  return arm;
}

// Returns an empty string if the users are split as configured, within chance.
std::string uneven_split_verdict(const std::vector<ArmResult>& arms) {
  std::vector<double> counts(arms.size()), shares(arms.size());
  double total = 0;
  for (std::size_t at = 0; at < arms.size(); ++at) {
    total += static_cast<double>(arms[at].total.users);
    counts[at] = static_cast<double>(arms[at].total.users) / kUsersPerDraw;
    shares[at] = arms[at].share;
  }
  if (!is_uneven_split(counts, shares, kFalseUnevenRisk)) return "";
  const ArmResult& most = *std::ranges::max_element(
      arms, {}, [](const ArmResult& arm) { return static_cast<double>(arm.total.users) / arm.share; });
  return fmt::format(
      "Do not trust this: {} has {:.1f}% of the users and should have {:.1f}%, so check that every request names the "
      "visitor, and every event the scenario that the answer named.",
      most.name, 100 * static_cast<double>(most.total.users) / total, 100 * most.share);
}

void pass_verdict(ExperimentResult& result) {
  const auto decide = [&result](ExperimentResult::Status status, std::string winner, std::string verdict) {
    result.status = status;
    result.winner = std::move(winner);
    result.verdict = std::move(verdict);
  };
  // Such an arm's users are only those who clicked in it, and the arm itself decides who does.
  const auto lacks_impressions = [](const ArmResult& arm) { return arm.total.users > 0 && arm.total.impressions == 0; };
  if (const auto arm = std::ranges::find_if(result.arms, lacks_impressions); arm != result.arms.end()) {
    return decide(
        ExperimentResult::kRunning, "",
        fmt::format("No verdict: {} has no impressions, so only the visitors who clicked are counted. Send an "
                    "impression for each item that is shown.",
                    arm->name));
  }
  if (std::string uneven = uneven_split_verdict(result.arms); !uneven.empty())
    return decide(ExperimentResult::kUneven, "", std::move(uneven));

  const auto lacks_a_rate = [](const ArmResult& arm) { return !arm.total.revenue_apart.empty(); };
  if (result.experiment.goal == Experiment::Goal::kRevenue && std::ranges::any_of(result.arms, lacks_a_rate))
    return decide(ExperimentResult::kRunning, "",
                  "No verdict: some of the revenue is in a currency that has no rate. Give it one in currencies.*.");

  const std::string_view goal = kGoalNames[static_cast<std::size_t>(result.experiment.goal)];
  const std::string& control = result.arms[0].name;
  const ArmResult *best = nullptr, *leader = nullptr;
  bool all_worse = true, none_better = true, all_measured = true;
  for (const ArmResult& arm : std::span(result.arms).subspan(1)) {
    const std::optional<Interval> bounds = arm.difference->interval;
    const auto leads = [&arm](const ArmResult* other) {
      return other == nullptr || arm.difference->value > other->difference->value;
    };
    if (leads(leader)) leader = &arm;
    if (bounds && bounds->low > 0 && leads(best)) best = &arm;
    const bool is_worse = bounds && bounds->high < 0;
    all_measured &= bounds.has_value();
    all_worse &= is_worse;
    none_better &= is_worse || (arm.lift && arm.lift->interval && arm.lift->interval->high < kNegligibleLift &&
                                arm.lift->interval->low > -kNegligibleLift);
  }
  const ArmResult& named = best != nullptr ? *best : *leader;
  const std::string figure = named.lift ? fmt::format("; {} is at {}", named.name, lift_as_text(*named.lift)) : "";
  if (best != nullptr) {
    decide(ExperimentResult::kWinner, best->name,
           fmt::format("Stop: {} beats {} in {} per user{}.", best->name, control, goal,
                       best->lift ? ", by " + lift_as_text(*best->lift) : ""));
  } else if (all_worse) {
    decide(ExperimentResult::kWinner, control,
           fmt::format("Stop: {} has the most {} per user{}.", control, goal, figure));
  } else if (none_better) {
    decide(ExperimentResult::kTie, "",
           fmt::format("Stop: no arm beats {} by as much as {:.0f}% in {} per user{}.", control, 100 * kNegligibleLift,
                       goal, figure));
  } else if (all_measured) {
    decide(
        ExperimentResult::kRunning, "",
        fmt::format("Keep running: the difference from {} in {} per user could be chance{}.", control, goal, figure));
  } else {
    decide(ExperimentResult::kRunning, "",
           fmt::format("Keep running: it takes {} users in each arm, and some {}, to compare them.",
                       kFewestUsersToJudge, goal));
  }
}

}  // namespace

ExperimentResult experiment_result(const Experiment& experiment, const std::map<std::string, ArmOutcomes>& outcomes) {
  ExperimentResult result{experiment};
  double all_shares = 0;
  for (const auto& arm : experiment.arms) all_shares += arm.second;
  for (const auto& [name, share] : experiment.arms) {
    result.arms.insert(name == experiment.scenario ? result.arms.begin() : result.arms.end(),
                       measure_arm(name, share / all_shares, outcomes.at(name)));
  }
  const UserTotals control = totals_for(outcomes.at(result.arms[0].name), experiment.goal);
  const double risk = kFalseWinnerRisk / static_cast<double>(result.arms.size() - 1);
  for (ArmResult& arm : std::span(result.arms).subspan(1)) {
    const UserTotals own = totals_for(outcomes.at(arm.name), experiment.goal);
    arm.difference = {own.mean() - control.mean(), interval_of_difference(own, control, risk)};
    if (control.mean() > 0 && own.users > 0)
      arm.lift = {own.mean() / control.mean() - 1, interval_of_lift(own, control, risk)};
  }
  pass_verdict(result);
  return result;
}

std::string lift_as_text(const Estimate& lift) {
  const std::string value = fmt::format("{:+.1f}%", 100 * lift.value);
  return lift.interval
             ? fmt::format("{} ({:+.1f}% to {:+.1f}%)", value, 100 * lift.interval->low, 100 * lift.interval->high)
             : value;
}

}  // namespace freshet
