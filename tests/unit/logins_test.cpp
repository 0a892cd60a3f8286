#include <gmock/gmock.h>

#include "tests/support/shop_check.h"

namespace freshet::testing {
namespace {

TEST(Logins, GiveWhatALogOfTheOwnersWouldOnSharedDevicesInAnyOrder) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const ShopMix mix{.erasures = false, .logins = ShopMix::kSharedDevices, .step = (seed % 2 == 0 ? 3 : 11) * kMinute};
    std::vector<Event> events = with_duplicates(random_shop_events(seed, 400, mix), random);
    if (seed > 3) shuffle_events(events, random);
    SettingValues values = kShopSettings;
    if (seed % 3 == 0) values["window"] = "9h";
    TestEngine engine(values, {.cache_bytes = seed % 4 == 1 ? 2000 : SIZE_MAX / 2});
    apply_unevenly(engine, events, random);
    const PlainShop plain(events, engine->settings().window);
    expect_exact_shop(engine, plain);
    if (seed % 3 != 0) expect_earnings(engine, plain);
  }
}

// An erasure cannot be undone, so on a shared device it must not overtake the login of somebody else.
TEST(Logins, AndSoDoErasures) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const ShopMix mix{.logins = seed > 4 ? ShopMix::kOwnDevices : ShopMix::kSharedDevices};
    std::vector<Event> events = with_duplicates(random_shop_events(seed, 400, mix), random);
    if (seed > 4) shuffle_events(events, random);
    TestEngine engine(kShopSettings);
    apply_unevenly(engine, events, random);
    expect_exact_shop(engine, PlainShop(events, 0));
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

std::vector<std::string> items_of(TestEngine& engine, const std::string& user) {
  std::vector<std::string> items;
  for (const HistoryEntry& entry : engine->reader().history(user, 100)) items.push_back(entry.item);
  return items;
}

bool is_stored(TestEngine& engine, const std::string& name) {
  engine->checkpoint();
  return std::ranges::any_of(engine.store.committed,
                             [&name](const auto& record) { return record.second.find(name) != std::string::npos; });
}

TEST(Logins, AnEventThatTwoAccountsClaimStaysTheAliass) {
  TestEngine engine;
  engine.stream(with_logins_on_pc(
      "alias:pc w view 1; kim - identify 90000; alias:pc x view 90100; alias:pc y view 93000; alias:pc z view 94000; "
      "lee - identify 95000"));
  EXPECT_THAT(items_of(engine, "kim"), ::testing::ElementsAre("x", "w"));
  EXPECT_THAT(items_of(engine, "alias:pc"), ::testing::ElementsAre("y"));
  EXPECT_THAT(items_of(engine, "lee"), ::testing::ElementsAre("z"));
}

TEST(Logins, WithoutTimesAnEventGoesToTheLastLoginOrElseTheNext) {
  TestEngine engine;
  engine.stream(with_logins_on_pc("alias:pc x view; kim - identify; alias:pc y view; lee - identify; alias:pc z view"));
  EXPECT_THAT(items_of(engine, "kim"), ::testing::UnorderedElementsAre("x", "y"));
  EXPECT_THAT(items_of(engine, "lee"), ::testing::ElementsAre("z"));
}

TEST(Logins, ALateLoginUncoversWhatTheHandedEventsHid) {
  std::string log =
      "lee x 2 1; alias:pc x 5 2; lee y view 3; alias:pc y delete 4; alias:pc z view 5; kim - identify 6;";
  std::vector<Event> events = with_logins_on_pc(log + "lee - identify 90000");
  // The cell of z has room for only the newest of these.
  for (Time time = 89'000; time < 89'040; ++time)
    events.insert(events.end() - 1, {.user = "alias:pc", .item = "z", .type = "view", .time = time * kSecond});
  std::rotate(events.begin() + 5, events.begin() + 6, events.end());
  TestEngine engine;
  engine.stream(events);
  EXPECT_THAT(items_of(engine, "kim"), ::testing::ElementsAre("z", "x"));
  EXPECT_THAT(items_of(engine, "lee"), ::testing::ElementsAre("z", "y", "x"));
  EXPECT_EQ(engine->reader().history("lee", 3).back().value, 2);
}

TEST(Logins, AnErasureFindsAnAliasWhoseLoginTheWindowHasPassed) {
  TestEngine engine(SettingValues{{"window", "100s"}});
  engine.stream(with_logins_on_pc("kim - identify 1; alias:pc x view 90; alias:pc x view 180; lee y view 250"));
  EXPECT_EQ(engine->stats().cells, 2U);
  engine.stream(events_from("kim - delete_user 251"));
  EXPECT_EQ(engine->stats().cells, 1U);
}

TEST(Logins, ExpireWithAllThatTheyHandedOver) {
  TestEngine engine(SettingValues{{"window", "100s"}});
  engine.stream(with_logins_on_pc("alias:pc private view 1; customer - identify 2; alias:pc private purchase 3"));
  engine.stream(events_from("lee y view 150; lee y view 300"));
  for (const char* name : {"customer", "alias:pc", "private"}) EXPECT_FALSE(is_stored(engine, name)) << name;
}

TEST(Erasure, ReachesAnyNumberOfAliasesAndSparesAnotherAccountOnASharedOne) {
  TestEngine engine;
  engine.stream(with_logins_on_pc("customer - identify 1; lee - identify 20000; alias:pc kept view 20001"));
  for (Time number = 0; number < 300; ++number) {
    const std::string alias = "cookie" + std::to_string(number);
    engine.apply({{.action = Action::kIdentify, .user = "customer", .time = number * kSecond, .alias = alias},
                  {.user = "alias:" + alias, .item = "x", .type = "purchase", .time = 30'000 * kSecond}});
  }
  engine.stream(events_from("customer - delete_user 40000"));
  EXPECT_EQ(engine->stats().cells, 1U);
  EXPECT_THAT(items_of(engine, "lee"), ::testing::ElementsAre("kept"));
  for (const char* name : {"customer", "cookie", "alias:pc"}) EXPECT_FALSE(is_stored(engine, name)) << name;
}

TEST(Erasure, OfAnAliasTakesWhatItGaveToAnAccount) {
  TestEngine engine;
  engine.stream(with_logins_on_pc(
      "alias:pc x view 1; alias:pc y purchase 2; kim - identify 3; kim z view 4; alias:pc - delete_user 5; alias:pc w "
      "view 2; kim - identify 3"));
  EXPECT_THAT(items_of(engine, "kim"), ::testing::ElementsAre("z"));
  EXPECT_EQ(engine->stats().cells, 1U);
  EXPECT_FALSE(is_stored(engine, "alias:pc"));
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

TEST(Logins, AUsersExportGivesTheSameUserAgain) {
  TestEngine engine(kShopSettings);
  engine.stream(random_shop_events(3, 400, {.deletes = false, .logins = ShopMix::kOwnDevices}));
  const auto described = [](const std::vector<Event>& events) {
    std::multiset<std::string> lines;
    for (const Event& event : events)
      if (!event.rating)  // One that a newer has replaced is kept only while a login could take the newer away.
        lines.insert(
            ::testing::PrintToString(std::tuple(event.action, event.item, event.type, event.time, event.order,
                                                event.value, event.quantity, event.line, event.alias, event.scenario)));
    return lines;
  };
  const std::vector<Event> exported = engine->reader().events_of("u1");
  ASSERT_GT(exported.size(), 10U);
  TestEngine other(kShopSettings);
  other.stream(exported);
  EXPECT_EQ(described(other->reader().events_of("u1")), described(exported));
  EXPECT_EQ(items_of(other, "u1"), items_of(engine, "u1"));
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

TEST(Attribution, AVisitorKeepsTheirFirstArmThroughALoginAndOnAnotherDevice) {
  TestEngine engine(kShopSettings);
  const auto arm_of = [&engine](const std::string& user) {
    return engine->reader().recommend({.scenario = "home", .user = user}).list.made_by;
  };
  for (Time number = 0; number < 20; ++number) {
    const std::string user = "u" + std::to_string(number), phone = user + "phone", laptop = user + "laptop";
    const std::string arm = arm_of("alias:" + phone);
    engine.stream({{.action = Action::kImpression, .user = "alias:" + phone, .item = "x", .time = 1, .scenario = arm},
                   {.action = Action::kIdentify, .user = user, .time = 2, .alias = phone},
                   {.action = Action::kIdentify, .user = user, .time = 3, .alias = laptop}});
    for (const std::string& name : {user, "alias:" + phone, "alias:" + laptop}) EXPECT_EQ(arm_of(name), arm) << name;
  }
}

}  // namespace
}  // namespace freshet::testing
