#include <gmock/gmock.h>

#include "tests/support/shop_check.h"

namespace freshet::testing {
namespace {

TEST(Orders, PairsAndBestSellersEqualARecomputationInAnyOrder) {
  for (std::uint64_t seed = 1; seed <= 16; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    SettingValues values = kShopSettings;
    if (seed % 2 == 0) values["window"] = "40h";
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

TEST(Orders, TheReportEqualsARecomputationThroughDeletesInAnyOrder) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    // Impressions are kept for two weeks, and all else for good.
    const ShopMix mix{.erasures = false, .impressions = seed < 7, .step = seed < 7 ? 3 * kMinute : 2 * kHour};
    std::vector<Event> events = with_duplicates(random_shop_events(seed, 500, mix), random);
    if (seed > 2) shuffle_events(events, random);
    TestEngine engine(kShopSettings, {.cache_bytes = 3000});
    const PlainShop plain(events, 0);
    apply_unevenly(engine, events, random);
    expect_earnings(engine, plain);
    if (seed % 2 == 0) apply_unevenly(engine, events, random);
    expect_earnings(engine, plain);
    expect_exact_shop(engine, plain);
  }
}

// Kim's events on cups, all after a click on the home page.
class KimsOrders : public ::testing::Test {
 protected:
  void open(const SettingValues& values = {}) {
    engine_.emplace(values);
    send({.item = "cup", .type = "click", .scenario = "home"});
  }
  void send(Event event, Time later = kMinute) {
    event.user = "kim";
    event.time = now_ += later;
    engine_->stream({event});
  }
  void buy(const std::string& order, float units, Money value, const std::string& currency = "") {
    send({.item = "cup",
          .type = "purchase",
          .order = order,
          .quantity = units,
          .value = value * kMoneyUnit,
          .currency = Currency::parse(currency).value_or(Currency())});
  }
  void take_back(const std::string& item, const std::string& order, float units = 0, Money value = 0) {
    send({.action = Action::kReturn, .item = item, .order = order, .quantity = units, .value = value * kMoneyUnit});
  }
  freshet::Outcome total() { return (*engine_)->reader().outcomes(false).scenarios.at("home").total; }
  // The purchases and the revenue.
  std::pair<int, double> earned() { return {total().purchases, static_cast<double>(total().revenue) / kMoneyUnit}; }

  std::optional<TestEngine> engine_;
  Time now_ = 20'000 * kDay;
};

TEST_F(KimsOrders, ARetryIsOneLineAndReturnsTakeUnitsUpToWhatWasBought) {
  open();
  buy("A", 3, 10);
  buy("A", 3, 10);
  buy("B", 1, 5);
  EXPECT_EQ(earned(), std::pair(2, 15.0));
  take_back("cup", "A", 1);
  EXPECT_EQ(earned(), std::pair(2, 11.6667));
  take_back("cup", "A", 1);
  take_back("cup", "A", 7);
  EXPECT_EQ(earned(), std::pair(1, 5.0));
}

TEST_F(KimsOrders, ARefundOfPartOfAnOrdersWorthLeavesItsUnitsAndACancellationTakesAll) {
  open();
  buy("A", 2, 20);
  take_back("", "A", 0, 5);
  EXPECT_EQ(earned(), std::pair(1, 15.0));
  take_back("", "unknown");
  EXPECT_EQ(earned(), std::pair(1, 15.0));
  take_back("", "A");
  EXPECT_EQ(earned(), std::pair(0, 0.0));
}

TEST_F(KimsOrders, TheBooksOutlastTheWindowAndARefundOfAnExpiredOrderTouchesNoOther) {
  open({{"window", "1d"}});
  buy("A", 1, 10);
  send({.item = "cup", .type = "click", .scenario = "home"}, 20 * kHour);
  buy("B", 2, 30);
  send({.item = "jug", .type = "view"}, 10 * kHour);
  take_back("cup", "A");
  EXPECT_EQ(earned(), std::pair(2, 40.0));
  take_back("cup", "B", 1);
  send({.item = "jug", .type = "view"}, 3 * kDay);
  EXPECT_EQ(earned(), std::pair(2, 25.0));
  EXPECT_EQ((*engine_)->reader().events_of("kim").size(), 1U);
}

TEST_F(KimsOrders, AClickOnOneVariantEarnsThePurchaseOfAnother) {
  open();
  const auto details =
      std::make_shared<ItemDetails>(ItemDetails{.attributes = {{"variant_of", AttributeValue::text("cup")}}});
  send({.action = Action::kDescribeItem, .item = "blue cup", .details = details});
  for (const char* item : {"blue cup", "jug"}) send({.item = item, .type = "purchase", .value = 4 * kMoneyUnit});
  EXPECT_EQ(earned(), std::pair(1, 4.0));
}

TEST_F(KimsOrders, CurrenciesAreAddedUpOnlyAtARateWhichMayComeLater) {
  open();
  buy("A", 1, 10, "EUR");
  buy("B", 1, 20, "EUR");
  buy("C", 1, 1000, "JPY");
  EXPECT_EQ(earned(), std::pair(3, 30.0));
  EXPECT_TRUE(total().revenue_apart.at(*Currency::parse("JPY")) == 1000 * kMoneyUnit);
  EXPECT_THAT((*engine_)->stats().currencies_without_rate, ::testing::ElementsAre("JPY"));
  engine_->reopen({{"currencies.jpy", "0.006"}});
  EXPECT_EQ(earned(), std::pair(3, 36.0));
  EXPECT_EQ((*engine_)->reader().outcomes(false).currency.name(), "EUR");
  buy("D", 1, 7);
  EXPECT_THAT((*engine_)->stats().currencies_without_rate, ::testing::ElementsAre("EUR"));
  engine_->reopen({{"currencies.EUR", "1"}});
  EXPECT_EQ(earned(), std::pair(4, 43.0));
}

TEST(Orders, WithoutTimesAPurchaseAfterItsReturnStands) {
  TestEngine engine;
  engine.stream(events_from("u a purchase; u a return; u a purchase"));
  EXPECT_EQ(engine->stats().cells, 1U);
}

TEST(Orders, WithoutTimesAPurchaseAfterItsDeleteStands) {
  TestEngine engine;
  engine.stream(events_from("u a purchase; u a delete"));
  EXPECT_EQ(engine->stats().cells, 0U);
  engine.stream(events_from("u a purchase"));
  EXPECT_EQ(engine->stats().cells, 1U);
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
