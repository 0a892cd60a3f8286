#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "app/report/earnings.h"
#include "engine/base/random.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;
using Goal = Experiment::Goal;

// Each day brings so many visitors, of whom a third have been there before. A visit ends in a purchase 5% of the time
// on average; one shopper in ten is six times as keen as the others, and order values are skewed. A fifth of the return
// visits are on another device, which shows either arm until the login. A quarter of the people also shop on their
// first device without logging in, so that their cookie is a second user in the same arm.
struct SimulatedTrial {
  std::vector<double> shares = {1, 1};
  double lift = 0;  // Of the last arm.
  Goal goal = Goal::kPurchases;
  int visitors_a_day = 1500, days = 60;
  double spread = 0.8;  // The standard deviation of the logarithm of an order's value.
  double lost = 0;      // The share of the last arm's users who are never counted.
};

struct TrialEnd {
  ExperimentResult result;
  int day = 0;
  double users = 0;
};

// Only purchases are drawn, by the gaps between them, so that a thousand trials take a moment.
class SimulatedArm {
 public:
  SimulatedArm(double visitors, double rate, double rate_of_all, double spread)
      : visitors_(visitors), rate_(rate), rate_on_return_(0.8 * rate + 0.2 * rate_of_all), spread_(spread) {}

  void pass_day(Random& random) {
    const double expected = visitors_ * 2 / 3, before = people_;
    const double newcomers = std::max(0.0, std::round(expected + std::sqrt(expected) * normal(random)));
    people_ += newcomers;
    expected_people_ += expected;
    cookies_ += newcomers / 4 + std::sqrt(newcomers * 3 / 16) * normal(random);
    outcomes.total.impressions = outcomes.total.users = static_cast<std::int64_t>(people_ + cookies_);
    buy(before, newcomers, newcomers * rate_, random);
    buy(0, people_, visitors_ / 3 * people_ / expected_people_ * rate_on_return_, random);
  }

  ArmOutcomes outcomes;

 private:
  static double normal(Random& random) {
    const double radius = std::sqrt(-2 * std::log1p(-random.unit()));
    return radius * std::cos(2 * M_PI * random.unit());
  }

  void buy(double first, double people, double expected, Random& random) {
    for (double left = expected; (left += std::log1p(-random.unit())) > 0;) {
      auto user = static_cast<std::size_t>(first + people * random.unit());
      if (random.unit() < 1.0 / 3) user -= user % 10;
      user = 2 * user + (user % 4 == 0 ? random.below(2) : 0);
      if (user >= totals_.size()) totals_.resize(2 * user + 1);
      const double price = spread_ > 0 ? std::round(30 * std::exp(spread_ * normal(random))) : 0;
      auto& [purchases, revenue] = totals_[user];
      outcomes.squares[0] += 2 * purchases + 1;
      outcomes.squares[1] += (2 * revenue + price) * price;
      purchases += 1;
      revenue += static_cast<float>(price);
      outcomes.total += {.revenue = static_cast<Money>(price) * kMoneyUnit, .purchases = 1};
    }
  }

  double visitors_, rate_, rate_on_return_, spread_;
  double people_ = 0, expected_people_ = 0, cookies_ = 0;
  std::vector<std::pair<float, float>> totals_;
};

// Looks every day, and stops when the report says so.
TrialEnd run_trial(const SimulatedTrial& trial, Random& random) {
  Experiment experiment{.name = "trial", .scenario = "a", .goal = trial.goal};
  std::map<std::string, SimulatedArm> arms;
  double all_shares = 0;
  for (const double share : trial.shares) all_shares += share;
  for (std::size_t at = 0; at < trial.shares.size(); ++at) {
    const std::string name(1, static_cast<char>('a' + at));
    const double is_last = at + 1 == trial.shares.size() ? 1 : 0;
    experiment.arms[name] = trial.shares[at];
    arms.try_emplace(name, trial.visitors_a_day * trial.shares[at] / all_shares * (1 - is_last * trial.lost),
                     0.05 * (1 + is_last * trial.lift), 0.05 * (1 + trial.lift * trial.shares.back() / all_shares),
                     trial.goal == Goal::kRevenue ? trial.spread : 0);
  }
  TrialEnd end;
  while (end.result.status == ExperimentResult::kRunning && end.day < trial.days) {
    std::map<std::string, ArmOutcomes> outcomes;
    end.users = 0;
    for (auto& [name, arm] : arms) {
      arm.pass_day(random);
      end.users += static_cast<double>((outcomes[name] = arm.outcomes).total.users);
    }
    end.result = experiment_result(experiment, outcomes);
    ++end.day;
  }
  return end;
}

// Prints the figures of docs/experiments.md. Gives the share of the trials for each winner or other status.
std::map<std::string, double> run_trials(const std::string& title, const SimulatedTrial& trial, int count) {
  Random random{17};
  std::map<std::string, double> ends;
  std::vector<std::pair<int, double>> lengths(count);
  for (auto& length : lengths) {
    const auto [result, day, users] = run_trial(trial, random);
    ends[std::string(ExperimentResult::kStatusNames[result.status])] += 1.0 / count;
    if (!result.winner.empty()) ends[result.winner] += 1.0 / count;
    length = {day, users};
  }
  std::ranges::sort(lengths);
  fmt::print("{}, {} trials: winner {:.1f}% (b {:.1f}%), uneven {:.1f}%; median end on day {}, at {} users\n", title,
             count, 100 * ends["winner"], 100 * ends["b"], 100 * ends["uneven"], lengths[count / 2].first,
             lengths[count / 2].second);
  return ends;
}

TEST(Experiments, EqualArmsSeldomGetAWinnerHoweverOftenOneLooks) {
  auto ends = run_trials("A/A", {}, 1000);
  EXPECT_LE(ends["winner"], 0.05);
  EXPECT_LE(ends["uneven"], 0.005);
}

TEST(Experiments, ThatHoldsForRevenueSeveralArmsAndUnequalShares) {
  EXPECT_LE(run_trials("A/A, revenue", {.goal = Goal::kRevenue}, 200)["winner"], 0.05);
  EXPECT_LE(run_trials("A/A/A/A", {.shares = {1, 1, 1, 1}}, 200)["winner"], 0.05);
  auto ends = run_trials("A/A, 90 to 10", {.shares = {90, 10}}, 200);
  EXPECT_LE(ends["winner"], 0.05);
  EXPECT_LE(ends["uneven"], 0.005);
  for (const double spread : {0.8, 1.5}) {
    const SimulatedTrial trial{.shares = {90, 10}, .goal = Goal::kRevenue, .spread = spread};
    EXPECT_LE(run_trials(fmt::format("A/A, revenue, 90 to 10, spread {}", spread), trial, 200)["winner"], 0.05);
  }
}

TEST(Experiments, ALiftOfATenthIsFound) {
  auto ends = run_trials("10% lift", {.lift = 0.1, .visitors_a_day = 10'000, .days = 28}, 200);
  EXPECT_GE(ends["b"], 0.9);
  EXPECT_EQ(ends["a"], 0);
  EXPECT_GE(run_trials("10% loss", {.lift = -0.1, .visitors_a_day = 10'000, .days = 28}, 50)["a"], 0.9);
}

TEST(Experiments, ASmallArmAndRevenueTakeMoreTraffic) {
  SimulatedTrial trial{.shares = {90, 10}, .lift = 0.1, .visitors_a_day = 10'000, .days = 84};
  EXPECT_GE(run_trials("10% lift, 90 to 10", trial, 50)["b"], 0.85);
  trial.shares = {1, 1};
  trial.goal = Goal::kRevenue;
  EXPECT_GE(run_trials("10% lift, revenue", trial, 50)["b"], 0.85);
}

TEST(Experiments, AnArmThatLosesUsersIsFlagged) {
  EXPECT_GE(run_trials("5% of an arm lost", {.visitors_a_day = 10'000, .days = 28, .lost = 0.05}, 50)["uneven"], 0.9);
}

TEST(Experiments, TheVerdictSaysWhetherToStop) {
  const auto verdict = [](std::int64_t users, std::int64_t old_buyers, std::int64_t new_buyers) {
    const auto arm = [users](std::int64_t buyers) {
      return ArmOutcomes{{.impressions = users, .purchases = buyers, .users = users}, {static_cast<double>(buyers)}};
    };
    return experiment_result({"trial", "old", {{"new", 1}, {"old", 1}}},
                             {{"old", arm(old_buyers)}, {"new", arm(new_buyers)}})
        .verdict;
  };
  EXPECT_THAT(verdict(0, 0, 0), HasSubstr("Keep running: it takes 100 users"));
  EXPECT_THAT(verdict(1000, 0, 0), HasSubstr("Keep running: it takes"));
  EXPECT_THAT(verdict(1000, 50, 60), HasSubstr("Keep running: the difference from old in purchases per user could be"));
  EXPECT_EQ(verdict(10'000, 0, 500), "Stop: new beats old in purchases per user.");
  EXPECT_THAT(verdict(100'000, 5000, 5500), HasSubstr("Stop: new beats old in purchases per user, by +10.0% (+3."));
  EXPECT_THAT(verdict(100'000, 5000, 4500), HasSubstr("Stop: old has the most"));
  EXPECT_THAT(verdict(10'000'000, 500'000, 500'100), HasSubstr("Stop: no arm beats old by as much as 2%"));
}

TEST(Experiments, ThereIsNoVerdictWithoutImpressions) {
  const ExperimentResult result =
      experiment_result({"trial", "old", {{"new", 1}, {"old", 1}}},
                        {{"old", {{.clicks = 10'000, .users = 10'000}}},
                         {"new", {{.clicks = 10'000, .purchases = 500, .users = 10'000}, {500}}}});
  EXPECT_EQ(result.status, ExperimentResult::kRunning);
  EXPECT_THAT(result.verdict, HasSubstr("has no impressions"));
}

TEST(Experiments, AnEditToOneArmStartsItAnewAndAnEditToAllDoesNot) {
  TestEngine engine({{"scenarios.home", ""},
                     {"scenarios.b.model", "trending"},
                     {"experiments.trial.scenario", "home"},
                     {"experiments.trial.arms.home", "1"},
                     {"experiments.trial.arms.b", "1"}});
  const auto users = [&engine] { return engine->reader().outcomes(false).experiments.at("trial").at("b").total.users; };
  engine.apply({{.action = Action::kImpression, .user = "kim", .item = "p", .time = kSecond, .scenario = "b"}});
  engine.reopen({{"scenarios.home.k", "3"}, {"scenarios.b.k", "3"}, {"scenarios.b.fields", "title"}});
  EXPECT_EQ(users(), 1);
  engine.reopen({{"scenarios.b.k", "4"}});
  EXPECT_EQ(users(), 0);
}

TEST(Experiments, EventsThatNameTheAnsweringArmLeadToAVerdict) {
  TestEngine engine({{"scenarios.home", ""},
                     {"scenarios.home_b.model", "trending"},
                     {"experiments.trial.scenario", "home"},
                     {"experiments.trial.goal", "clicks"},
                     {"experiments.trial.arms.home", "1"},
                     {"experiments.trial.arms.home_b", "1"}});
  std::vector<Event> events;
  for (Time visit = 0; visit < 2000; ++visit) {
    const std::string user = std::to_string(visit);
    const std::string arm = engine->reader().recommend({.scenario = "home", .user = user}).list.made_by;
    events.push_back({.action = Action::kImpression, .user = user, .item = "p", .time = visit, .scenario = arm});
    if (visit % 10 < (arm == "home" ? 1 : 3))
      events.push_back({.user = user, .item = "p", .type = "click", .time = visit, .scenario = arm});
  }
  engine.apply(events);
  const Earnings earnings = earnings_of(engine->reader(), kAllDays);
  const ExperimentResult& result = earnings.experiments.at(0);
  EXPECT_EQ(result.winner, "home_b");
  EXPECT_EQ(result.arms[0].total.users + result.arms[1].total.users, 2000);
  EXPECT_NEAR(result.arms[1].per_user[2].value, 0.3, 0.04);
  EXPECT_THAT(earnings_as_text(earnings), HasSubstr("Stop: home_b beats home in clicks per user"));
}

}  // namespace
}  // namespace freshet::testing
