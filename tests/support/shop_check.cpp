#include "tests/support/shop_check.h"

#include <gtest/gtest.h>

namespace freshet::testing {
namespace {

void expect_outcome(const freshet::Outcome& total, PlainShop::Earned earned) {
  // The engine rounds each share of a return to its unit of money.
  constexpr double kRounding = 50;
  EXPECT_EQ(std::tuple(total.impressions, total.clicks, total.purchases, total.users),
            std::tuple(earned.impressions, earned.clicks, earned.purchases, earned.users));
  EXPECT_NEAR(static_cast<double>(total.revenue), earned.revenue["EUR"], kRounding);
  EXPECT_NEAR(static_cast<double>(std::map(total.revenue_apart)[*Currency::parse("JPY")]), earned.revenue["JPY"],
              kRounding);
}

}  // namespace

const SettingValues kShopSettings = {{"neighbors.min_support", "1"},
                                     {"neighbors.shrink", "0"},
                                     {"recommend.k", "20"},
                                     {"recommend.sources", "neighbors,trending"},
                                     {"ncf.model", "off"},
                                     {"publish.kinds", "none"},
                                     {"attribution.window", "6h"},
                                     {"currencies.EUR", "1"},
                                     {"scenarios.together.publish", "true"},
                                     {"scenarios.best_sellers.publish", "true"},
                                     {"scenarios.best_sellers.period", "2d"},
                                     {"scenarios.home.model", "recent"},
                                     {"scenarios.cart.model", "recent"},
                                     {"experiments.trial.scenario", "home"},
                                     {"experiments.trial.arms.home", "1"},
                                     {"experiments.trial.arms.cart", "1"}};

void apply_unevenly(TestEngine& engine, const std::vector<Event>& events, Random& random) {
  for (auto next = events.begin(); next != events.end();) {
    const auto end = next + std::min<std::ptrdiff_t>(events.end() - next, 1 + random.below(30));
    engine.apply({std::exchange(next, end), end});
    if (random.below(8) == 0) engine.reopen();
  }
  engine->settle(engine.output);
}

std::vector<Event> with_duplicates(std::vector<Event> events, Random& random) {
  for (std::size_t left = events.size() / 8; left > 0; --left) {
    const std::size_t original = random.below(events.size());
    events.insert(events.begin() + original + 1 + random.below(events.size() - original), Event(events[original]));
  }
  return events;
}

void shuffle_events(std::vector<Event>& events, Random& random) {
  for (std::size_t left = events.size(); left > 1; --left) std::swap(events[left - 1], events[random.below(left)]);
}

// Filler has no score above 0.
void expect_scores(const std::vector<PlainNeighbor>& list, const std::map<std::string, double>& expected) {
  EXPECT_EQ(std::ranges::count_if(list, [](const PlainNeighbor& entry) { return entry.score > 0; }),
            std::ssize(expected));
  for (const PlainNeighbor& entry : list)
    EXPECT_NEAR(entry.score, expected.contains(entry.id) ? expected.at(entry.id) : 0, 1e-5) << entry.id;
}

std::vector<PlainNeighbor> entries_of(const List& list) {
  std::vector<PlainNeighbor> entries(list.entries.size());
  std::ranges::transform(list.entries, entries.begin(), [](const ListEntry& entry) {
    return PlainNeighbor{std::string(entry.id), entry.score};
  });
  return entries;
}

void expect_exact_shop(TestEngine& engine, const PlainShop& plain) {
  ASSERT_EQ(engine->verify(), std::vector<std::string>());
  for (int number = 0; number < 12; ++number) {
    const std::string item = "i" + std::to_string(number);
    SCOPED_TRACE(item);
    expect_scores(entries_of(engine->reader().recommend({.scenario = "together", .items = {item}}).list),
                  plain.together(item));
    expect_scores(engine.output.scenarios["together"][item], plain.together(item));
  }
  expect_scores(engine.output.scenarios["best_sellers"]["all"], plain.audience({"purchase"}, 2 * kDay));
  for (const auto& [user, events] : plain.live) {
    std::set<std::string> bought, listed;
    for (const Event& event : events) {
      if (event.type == "purchase") bought.insert(event.item);
    }
    for (const PlainNeighbor& entry : entries_of(engine->reader().recommend({.scenario = "again", .user = user}).list))
      listed.insert(entry.id);
    EXPECT_EQ(listed, bought) << user;

    std::map<std::string, std::pair<Time, double>> wanted, held;
    for (const Event& event : events) wanted[event.item].first = std::max(wanted[event.item].first, *event.time);
    for (const Event& event : events) {
      if (event.rating) wanted[event.item].second = *event.rating / 100.0;
    }
    for (const HistoryEntry& cell : engine->reader().history(user, SIZE_MAX))
      held[cell.item] = {cell.time, cell.type == "rating" ? cell.value : 0};
    EXPECT_EQ(held, wanted) << user;
  }
}

void expect_earnings(TestEngine& engine, const PlainShop& plain) {
  const Outcomes outcomes = engine->reader().outcomes(true);
  for (const std::string name : {"home", "cart"}) {
    SCOPED_TRACE(name);
    expect_outcome(outcomes.scenarios.at(name).total, plain.earned.at(name));
    freshet::Outcome of_days;
    for (const auto& day : outcomes.scenarios.at(name).by_day) of_days += day.second;
    EXPECT_TRUE(of_days == outcomes.scenarios.at(name).total);

    const ArmOutcomes& arm = outcomes.experiments.at("trial").at(name);
    const PlainShop::Earned wanted = std::map(plain.arms)[name];
    expect_outcome(arm.total, wanted);
    EXPECT_EQ(arm.squares[0], wanted.purchase_squares);
    EXPECT_EQ(arm.squares[2], wanted.click_squares);
  }
  for (const auto& [user, arm] : plain.arm_of) {
    if (user.starts_with(kAliasPrefix)) continue;
    EXPECT_EQ(engine->reader().recommend({.scenario = "home", .user = user}).list.made_by, arm) << user;
  }
}

}  // namespace freshet::testing
