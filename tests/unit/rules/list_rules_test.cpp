#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/base/random.h"
#include "engine/models/recent/arrivals.h"
#include "engine/settings/scenario.h"
#include "tests/unit/rules/rules_support.h"

namespace freshet::testing::rules {
namespace {

// Forty stories with readers, of which those with low numbers have the most, and 400 without any.
void fill_with_stories(TestEngine& engine) {
  std::vector<Event> events = {described("breaking", {{"urgent", AttributeValue::boolean(true)}})};
  for (int item = 0; item < 440; ++item)
    events.push_back(described(fmt::format("s{}", item), {{"desk", AttributeValue::number(item % 4)}}));
  Random random{1};
  for (Time at = 0; at < 500; ++at) {
    events.push_back({.user = fmt::format("u{}", random.below(60)),
                      .item = fmt::format("s{}", random.below(1 + random.below(40))),
                      .time = at * kMinute});
  }
  engine.apply(events);
}

TEST(Boosts, BringInAnItemWithoutEventsAsFarAsTheirFactorSays) {
  SettingValues values;
  const Ids models = {"blend", "item_knn", "user_knn", "ncf", "trending", "similar"};
  for (const std::string& model : models) values[fmt::format("scenarios.{}.model", model)] = model;
  TestEngine engine(values);
  fill_with_stories(engine);
  for (const std::string& model : models) {
    for (const char* user : {"u1", "unknown"}) {
      SCOPED_TRACE(model + " " + user);
      Request request{.scenario = model, .user = user, .filter = {.k = 3}};
      if (model == "similar") request.items = {"s1"};
      const Ids plain = ids_for(engine, request);
      request.boosts = {{"urgent", 1.5}};
      EXPECT_EQ(ids_for(engine, request), plain);
      request.boosts = {{"urgent", 1000}};
      EXPECT_EQ(ids_for(engine, request), (Ids{"breaking", plain.at(0), plain.at(1)}));
      request.filter.condition = "NOT urgent";
      EXPECT_THAT(ids_for(engine, request), ::testing::Not(::testing::Contains("breaking")));
    }
  }
  EXPECT_THAT(ids_for(engine, {.scenario = "recent", .user = "u1", .boosts = {{"urgent", 1000}}}),
              ::testing::Not(::testing::Contains("breaking")));
}

TEST(Pins, OfARequestComeBeforeTheScenariosAtTheSamePlace) {
  TestEngine engine({{"scenarios.home.pins.1.item", "a"}, {"scenarios.home.pins.1.at", "1"}});
  engine.stream(events_from("u a view; u b view; u c view; v c view; v d view"));
  EXPECT_EQ(ids_for(engine, {.scenario = "home", .pins = {{"b", 1}, {"nothing", 2}, {"d", 4}}}),
            (Ids{"b", "a", "c", "d"}));
  EXPECT_EQ(ids_for(engine, {.scenario = "home", .filter = {.k = 2}, .pins = {{"a", 2}}}), (Ids{"c", "a"}));
}

TEST(Variants, AreOneProductOnTheTopicAndInWhatAUserHasSeen) {
  TestEngine engine({{"neighbors.min_support", "1"}, {"scenarios.sizes.variants", "all"}});
  for (const std::string item : {"tee-s", "tee-m", "cap-s", "cap-m"})
    engine.stream({described(item, {{"variant_of", AttributeValue::text(item.substr(0, 3))}})});
  engine.stream(
      events_from("a tee-s view; a tee-m view; a cap-m view; a cap-s view; b tee-m view; b cap-m view; c tee-m view"));
  EXPECT_EQ(engine.published(ListKind::kItemNeighbors, "tee-m"), Ids{"cap-m"});
  EXPECT_EQ(ids_in(engine->reader().list({ListKind::kItemNeighbors, "tee-m"})), Ids{"cap-m"});
  EXPECT_EQ(engine.published(ListKind::kTrending, "all"), (Ids{"tee-m", "cap-m"}));
  EXPECT_EQ(engine.recommended("c").size(), 1U);
  EXPECT_EQ(ids_for(engine, {.scenario = "sizes", .user = "c"}).size(), 3U);
  // The product's own id has no events and no description.
  EXPECT_EQ(ids_for(engine, {.items = {"tee"}}), Ids{"cap-m"});
  EXPECT_EQ(ids_for(engine, {.filter = {.condition = "id != 'tee-m'"}}), (Ids{"cap-m", "tee-s"}));
}

TEST(Similar, PutsWhatIsLikeAnItemBeforeWhatIsBoughtWithItButNotBeforeWhatIsViewedWithIt) {
  for (const std::string type : {"purchase", "view"}) {
    TestEngine engine;
    engine.stream({described("thin", {}, "Thin spaghetti"), described("thick", {}, "Thick spaghetti"),
                   described("milk", {}, "Milk")});
    std::string lines = "other thick view";
    for (int user = 0; user < 40; ++user) lines += fmt::format("; u{0} thin {1}; u{0} milk {1}", user, type);
    engine.apply(events_from(lines));
    EXPECT_EQ(ids_for(engine, {.scenario = "similar", .items = {"thin"}}),
              type == "view" ? (Ids{"milk", "thick"}) : (Ids{"thick", "milk"}));
  }
}

TEST(Together, PutsAComplementBeforeAStapleThatIsInMoreOfItsOrders) {
  TestEngine engine;
  std::string lines;
  for (int user = 0; user < 60; ++user) {
    lines += fmt::format("u{0} bananas purchase {0}; u{0} main{1} purchase {0}; ", user, user % 6);
    if (user % 12 == 0) lines += fmt::format("u{0} sauce purchase {0}; ", user);
  }
  engine.apply(events_from(lines + "last main0 view 99"));
  EXPECT_EQ(ids_for(engine, {.scenario = "together", .items = {"main0"}}).at(0), "sauce");
}

TEST(Recent, ShowsEventsOfOneTimeAsTheyArrivedAndForgetsThemWithTheUser) {
  TestEngine engine;
  engine.apply(events_from("u mug view 60; u urn view 60; u old view 5; u cup view 60; u urn view 60"));
  const Request request{.scenario = "recent", .user = "u"};
  EXPECT_EQ(ids_for(engine, request), (Ids{"cup", "urn", "mug", "old"}));
  EXPECT_EQ(ids_for(engine, {.scenario = "recent", .user = "u", .session = {"old", "mug"}}),
            (Ids{"mug", "old", "cup", "urn"}));
  engine.reopen({{"neighbors.k", "7"}});
  engine.apply(events_from("u bowl view 60"));
  EXPECT_EQ(ids_for(engine, request), (Ids{"bowl", "cup", "urn", "mug", "old"}));

  const auto records = [&engine] {
    engine->checkpoint();
    const std::string prefix = prefix_of(OptionalTable<UserId, Arrivals::Items>::records_tag(TableTag::kArrivals));
    return std::ranges::count_if(engine.store.committed,
                                 [&](const auto& record) { return record.first.starts_with(prefix); });
  };
  ASSERT_EQ(records(), 1);
  engine.stream(events_from("u - delete_user 70"));
  EXPECT_EQ(records(), 0);
}

TEST(Popular, ListsOnlyWhatItCounts) {
  TestEngine engine(SettingValues{{"scenarios.best_sellers.publish", "true"}});
  engine.stream({described("new", {}, "Urn")});
  engine.stream(events_from("a tea purchase 1; b mug view 2; c tea view 3"));
  engine.stream({described("tea", {}, "Tea")});
  EXPECT_EQ(ids_for(engine, {.scenario = "best_sellers"}), Ids{"tea"});
  EXPECT_EQ(engine.output.scenarios["best_sellers"]["all"].size(), 1U);
}

TEST(Scenarios, AHundredCanStandBesideTheBuiltInOnes) {
  SettingValues values;
  for (std::size_t number = 0; number < Scenarios::kMost; ++number) {
    const std::string prefix = fmt::format("scenarios.s{}.", number);
    values.insert({{prefix + "model", "popular"},
                   {prefix + "period", fmt::format("{}h", number + 1)},
                   {prefix + "publish", "true"}});
  }
  TestEngine engine(values);
  engine.stream(events_from("a tea view 1"));
  EXPECT_EQ(
      std::ranges::count_if(engine.output.scenarios, [](const auto& lists) { return lists.second.contains("all"); }),
      100);
  values["scenarios.another.k"] = "1";
  EXPECT_THROW(engine->reconfigure(EngineSettings::from(values)), UsageError);
}

}  // namespace
}  // namespace freshet::testing::rules
