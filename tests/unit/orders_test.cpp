#include <gmock/gmock.h>
#include "engine/base/random.h"
#include "tests/support/plain_shop.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

const SettingValues kShopSettings = {{"neighbors.min_support", "1"},
                                     {"neighbors.shrink", "0"},
                                     {"recommend.k", "20"},
                                     {"publish.kinds", "none"},
                                     {"scenarios.together.publish", "true"},
                                     {"scenarios.best_sellers.publish", "true"},
                                     {"scenarios.best_sellers.period", "2d"}};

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
  }
}

void expect_earnings(TestEngine& engine, const PlainShop& plain) {
  const Outcomes outcomes = engine->reader().outcomes(true);
  for (const auto& [name, earned] : plain.earned) {
    const freshet::Outcome& total = outcomes.scenarios.at(name).total;
    EXPECT_EQ((PlainShop::Earned{total.impressions, total.clicks, total.purchases, static_cast<Money>(total.revenue)}),
              earned)
        << name;
    freshet::Outcome of_days;
    for (const auto& day : outcomes.scenarios.at(name).by_day) of_days += day.second;
    EXPECT_TRUE(of_days == total);
  }
}

TEST(Orders, PairsAndBestSellersEqualARecomputationInAnyOrder) {
  for (std::uint64_t seed = 1; seed <= 16; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    SettingValues values = kShopSettings;
    if (seed % 2 == 0) values["window"] = "4d";
    if (seed % 3 == 0) values["neighbors.max_history"] = "0";
    TestEngine engine(values, {.cache_bytes = seed % 4 == 1 ? 2000 : SIZE_MAX / 2});
    std::vector<Event> events = with_duplicates(random_shop_events(seed, 400, {}), random);
    if (seed > 8) shuffle_events(events, random);
    apply_unevenly(engine, events, random);
    const PlainShop plain(events, engine->settings().window);
    expect_exact_shop(engine, plain);

    // A new count needs no rebuild, and a rebuild keeps the orders.
    engine.values["scenarios.seen.model"] = "popular";
    engine.values["scenarios.seen.types"] = "view,purchase";
    engine->reconfigure(EngineSettings::from(engine.values));
    expect_scores(entries_of(engine->reader().recommend({.scenario = "seen"}).list),
                  plain.audience({"view", "purchase"}, 7 * kDay));
    engine.reopen({{"neighbors.k", "7"}});
    engine->settle(engine.output);
    expect_exact_shop(engine, plain);
  }
}

TEST(Orders, AReturnThatMakesACellOlderKeepsTheHistoryInOrder) {
  TestEngine engine(SettingValues{{"neighbors.max_history", "2"}});
  engine.stream(events_from("u a purchase 1; u b view 2; u c view 3; u a purchase 4; u a return 5"));
  EXPECT_EQ(engine->verify(), std::vector<std::string>());
  EXPECT_THAT(
      entries_of(engine->reader().recommend({.scenario = "recent", .user = "u"}).list),
      ::testing::ElementsAre(::testing::Field(&PlainNeighbor::id, "c"), ::testing::Field(&PlainNeighbor::id, "b")));
}

TEST(Orders, PurchasesWithoutAnOrderOrATimeMakeNoPair) {
  TestEngine engine(kShopSettings);
  engine.stream(events_from("u a purchase; u b purchase; v c purchase 5; v d purchase 5"));
  EXPECT_TRUE(engine.output.scenarios["together"]["a"].empty());
  EXPECT_EQ(engine.output.scenarios["together"]["c"].size(), 1U);
}

TEST(Attribution, EqualsARecomputationInAnyOrderAndWithDuplicates) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    // Shuffled, they span less than is kept.
    std::vector<Event> events = random_shop_events(seed, seed % 2 == 0 ? 260 : 900, {.deletes = false});
    if (seed % 2 == 0) shuffle_events(events = with_duplicates(events, random), random);
    TestEngine engine(kShopSettings, {.cache_bytes = 3000});
    apply_unevenly(engine, events, random);
    expect_earnings(engine, PlainShop(events, 0));
    apply_unevenly(engine, events, random);
    expect_earnings(engine, PlainShop(events, 0));
  }
}

TEST(Logins, GiveWhatALogOfTheOwnersWould) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const std::vector<Event> ordered = random_shop_events(seed, 250, {.deletes = seed % 2 == 0, .logins = true});
    // One partition holds the records of all aliases, and lags behind the other or runs ahead.
    std::vector<Event> events = ordered;
    if (seed > 4)
      std::stable_partition(events.begin(), events.end(), [seed](const Event& event) {
        return (event.user.starts_with("alias:") || !event.alias.empty()) == (seed > 8);
      });
    TestEngine engine(kShopSettings);
    apply_unevenly(engine, with_duplicates(events, random), random);
    const PlainShop plain(ordered, 0);
    expect_exact_shop(engine, plain);
    if (seed % 2 == 1) expect_earnings(engine, plain);
  }
}

TEST(Logins, AnErasureTakesTheAliasesWhicheverComesFirstAndLeavesNoName) {
  std::vector<Event> events = events_from(
      "alias:pc x view 10; private - identify 20; alias:pc y purchase 30; private - delete_user 40; private z "
      "impression 25");
  events[1].alias = "pc";
  events[4].scenario = "home";
  std::vector<int> order = {0, 1, 2, 3, 4};
  do {
    TestEngine engine;
    for (const int at : order) engine.stream({events[at]});
    engine.stream(events);
    EXPECT_EQ(engine->stats().cells, 0U) << ::testing::PrintToString(order);
    EXPECT_TRUE(engine->reader().events_of("private").empty());
    engine->checkpoint();
    for (const auto& [key, value] : engine.store.committed) EXPECT_EQ(value.find("private"), std::string::npos);
  } while (std::ranges::next_permutation(order).found);
}

std::vector<Event> with_logins_on_pc(const std::string& lines) {
  std::vector<Event> events = events_from(lines);
  for (Event& event : events) event.alias = event.action == Action::kIdentify ? "pc" : "";
  return events;
}

TEST(Logins, ASharedComputerJoinsNoAccountsWithoutTimesOrWithALateLogin) {
  for (const char* log : {"alias:pc x view; kim - identify; alias:pc y view; lee - identify; alias:pc z view",
                          "kim - identify 10; kim - identify 30; lee - identify 20; alias:pc x view 5; alias:pc y view "
                          "15; alias:pc z view 40"}) {
    TestEngine engine;
    engine.stream(with_logins_on_pc(log));
    for (const auto& [user, item] : std::map<std::string, std::string>{{"kim", "x"}, {"lee", "y"}, {"alias:pc", "z"}})
      EXPECT_THAT(engine->reader().history(user, 5),
                  ::testing::ElementsAre(::testing::Field(&HistoryEntry::item, item)))
          << log;
  }
}

TEST(Logins, AnErasureFindsAnAliasWhoseLoginTheWindowHasPassed) {
  TestEngine engine(SettingValues{{"window", "100s"}});
  engine.stream(with_logins_on_pc("kim - identify 1; alias:pc x view 90; lee y view 120"));
  engine.stream(events_from("kim - delete_user 121"));
  EXPECT_EQ(engine->stats().cells, 1U);
}

TEST(Erasure, InALogWithoutTimesTakesOnlyWhatCameBefore) {
  TestEngine engine;
  for (int pass = 0; pass < 2; ++pass) {
    engine.stream(events_from("kim a purchase; kim - delete_user"));
    EXPECT_EQ(engine->stats().cells, 0U);
    engine.reopen();
    engine.stream(events_from("kim b view; kim c purchase"));
    EXPECT_EQ(engine->stats().cells, 2U);
    EXPECT_EQ(engine->verify(), std::vector<std::string>());
  }
}

TEST(Erasure, CountsWhatItDropsInTheHourAfterIt) {
  TestEngine engine;
  engine.stream(with_logins_on_pc("kim - identify 90; kim a view 100; kim - delete_user; kim a view 50"));
  EXPECT_EQ(engine->stats().just_erased, 0U);
  engine.stream(events_from("kim b purchase 200; kim b return 300; alias:pc c view 400; kim d view 3700"));
  EXPECT_EQ(engine->stats().just_erased, 3U);
  EXPECT_EQ(engine->stats().cells, 1U);
}

TEST(Orders, WithoutTimesAPurchaseAfterItsReturnStands) {
  TestEngine engine;
  engine.stream(events_from("u a purchase; u a return; u a purchase"));
  EXPECT_EQ(engine->stats().cells, 1U);
}

TEST(Logins, AnAccountKeepsABoundedNumberOfAliases) {
  TestEngine engine;
  for (int alias = 0; alias < 100; ++alias)
    engine.apply({{.action = Action::kIdentify, .user = "kim", .time = alias, .alias = std::to_string(alias)}});
  EXPECT_EQ(engine->reader().events_of("kim").size(), 64U);
}

TEST(Logins, AUsersExportGivesTheSameUserAgain) {
  TestEngine engine(kShopSettings);
  engine.stream(random_shop_events(3, 400, {.logins = true}));
  const auto described = [](const std::vector<Event>& events) {
    std::multiset<std::string> lines;
    for (const Event& event : events)
      lines.insert(::testing::PrintToString(std::tuple(event.action, event.item, event.type, event.time, event.order,
                                                       event.value, event.alias, event.scenario)));
    return lines;
  };
  const std::vector<Event> exported = engine->reader().events_of("u1");
  ASSERT_GT(exported.size(), 10U);
  TestEngine other(kShopSettings);
  other.stream(exported);
  EXPECT_EQ(described(other->reader().events_of("u1")), described(exported));
}

TEST(Attribution, AnArmCountsEachUserOnceThroughALogin) {
  TestEngine engine({{"scenarios.a", ""},
                     {"scenarios.b", ""},
                     {"experiments.e.scenario", "a"},
                     {"experiments.e.arms.a", "1"},
                     {"experiments.e.arms.b", "1"}});
  std::vector<Event> events =
      events_from("alias:x i view 1; kim j view 2; kim - identify 3; kim i purchase 4; lee i impression 5");
  for (const int at : {0, 1, 4}) events[at].scenario = "b";
  events[2].alias = "x";
  events[3].value = 3 * kMoneyUnit;
  engine.stream(events);
  const ArmOutcomes arm = engine->reader().outcomes(false).experiments.at("e").at("b");
  EXPECT_TRUE(arm.total == (freshet::Outcome{__int128{3} * kMoneyUnit, 1, 2, 1, 2}));
  EXPECT_THAT(arm.squares, ::testing::ElementsAre(1, 9, 4));
}

TEST(Attribution, ImpressionsExpireAndTheirTotalsStay) {
  TestEngine engine;
  std::vector<Event> events = events_from("kim x impression 1; lee y view 2000000");
  events[0].scenario = "home";
  engine.stream(events);
  EXPECT_TRUE(engine->reader().events_of("kim").empty());
  EXPECT_EQ(engine->reader().outcomes(false).scenarios.at("home").total.impressions, 1);
}

}  // namespace

}  // namespace freshet::testing
