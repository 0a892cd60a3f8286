#include <fmt/format.h>
#include <gmock/gmock.h>
#include "engine/base/errors.h"
#include "engine/base/random.h"
#include "engine/base/words.h"
#include "tests/unit/rules/rules_support.h"

namespace freshet::testing::rules {
namespace {

TEST(Catalogue, TheNewestEventWinsForEachAttribute) {
  std::vector<Event> events = {described("a", {{"x", AttributeValue::number(1)}, {"y", AttributeValue::number(1)}}),
                               described("a", {{"x", std::nullopt}}),
                               described("a", {{"w", AttributeValue::text("3")}, {"y", AttributeValue::number(3)}})};
  for (Time time = 0; Event & event : events) event.time = ++time;
  do {
    TestEngine engine;
    engine.stream(events);
    engine.reopen();
    EXPECT_EQ(engine->reader().item("a").value_or(ItemInfo()).attributes,
              (AttributeValues{{"w", AttributeValue::text("3")}, {"y", AttributeValue::number(3)}}));
  } while (std::ranges::next_permutation(events, {}, &Event::time).found);
}

TEST(Catalogue, ADescribedItemIsListedUntilItIsDeleted) {
  TestEngine engine;
  engine.stream({described("new", {}, "Crème brûlée torch")});
  engine.stream(events_from("u old view 5"));
  EXPECT_EQ(engine.recommended("u"), Ids{"new"});
  EXPECT_EQ(engine->reader().find_items("BRULEE creme", 5).ids, Ids{"new"});
  engine.stream(events_from("- new delete_item 6"));
  EXPECT_EQ(engine.recommended("u"), Ids());
  EXPECT_EQ(engine->reader().find_items("torch", 5).ids, Ids());
  engine.stream(events_from("- new show 7"));
  EXPECT_EQ(engine.recommended("u"), Ids{"new"});
}

TEST(Catalogue, WordsAreSplitInAnyScript) {
  EXPECT_EQ(words_of("STRASSE/Straße, Ёлка 5½ 抹茶"), (Ids{"strasse", "strasse", "елка", "51", "2", "抹", "茶"}));
}

TEST(Content, AStockCountSaysNothingAndANumberedCategoryIsLearned) {
  TestEngine engine;
  Random random{1};
  std::vector<Event> events;
  events.reserve(1400);
  for (int item = 0; item < 200; ++item) {
    events.push_back(described(std::to_string(item), {{"category", AttributeValue::number(item % 10)},
                                                      {"stock", AttributeValue::number(random.below(10))},
                                                      {"url", AttributeValue::text(fmt::format("/p/{}", item))}}));
  }
  for (Time at = 0; at < 1200; ++at) {
    const std::uint32_t user = random.below(200);
    events.push_back({.user = std::to_string(user),
                      .item = std::to_string(10 * random.below(19) + user % 10),
                      .time = at * kMinute});
  }
  engine.apply(events);
  const Ids similar = ids_for(engine, {.scenario = "similar", .items = {"193"}});
  EXPECT_THAT(similar, ::testing::AllOf(::testing::SizeIs(10), ::testing::Each(::testing::EndsWith("3"))));
}

TEST(Sequence, ServesASessionWhatFollowsItsLastItem) {
  TestEngine engine(SettingValues{{"recommend.sources", "sequence,trending"}});
  std::vector<Event> events;
  for (Time at = 0; at < 4000; ++at)
    events.push_back(
        {.user = std::to_string(at / 4), .item = std::to_string((at / 4 * 7 + at % 4) % 10), .time = at * kMinute});
  engine.apply(events);
  EXPECT_EQ(ids_for(engine, {.session = {"3"}}).at(0), "4");
  EXPECT_EQ(ids_for(engine, {.session = {"7", "8"}}).at(0), "9");
}

TEST(Scenarios, WrongOnesAreRefusedAndTheOldOnesStay) {
  TestEngine engine(SettingValues{{"scenarios.home.k", "1"}});
  engine.stream(events_from("a x view; a y view; b z view"));
  for (const SettingValues& wrong :
       std::vector<SettingValues>{{{"scenarios.home.modle", "ncf"}},
                                  {{"scenarios.home.filter", "a <"}},
                                  {{"scenarios.a b", ""}},
                                  {{"scenarios.home.pins.1.item", "x"}},
                                  {{"scenarios.home.period", "1d"}},
                                  {{"scenarios.home.model", "user_knn"}},
                                  {{"scenarios.home.filter", "a = $b"}, {"scenarios.home.publish", "true"}},
                                  {{"experiments.e.scenario", "nothing"}}})
    EXPECT_THROW(engine->reconfigure(EngineSettings::from(wrong)), UsageError) << wrong.begin()->first;
  EXPECT_EQ(ids_for(engine, {.scenario = "home", .user = "b"}).size(), 1U);
}

TEST(Scenarios, APublishedOneFollowsTheUsersArmAndEndsInTombstones) {
  TestEngine engine({{"scenarios.a.publish", "true"},
                     {"scenarios.a.k", "1"},
                     {"scenarios.b.k", "2"},
                     {"experiments.e.scenario", "a"},
                     {"experiments.e.arms.a", "1"},
                     {"experiments.e.arms.b", "3"}});
  std::vector<Event> events(200);
  for (std::size_t at = 0; at < events.size(); ++at)
    events[at] = {.user = fmt::format("u{}", at), .item = std::to_string(at % 5)};
  engine.apply(events);
  std::size_t in_b = 0;
  for (const auto& [user, entries] : engine.output.scenarios["a"]) {
    const std::string arm = engine->reader().recommend({.scenario = "a", .user = user}).list.made_by;
    EXPECT_EQ(entries.size(), arm == "a" ? 1U : 2U);
    in_b += entries.size() - 1;
  }
  EXPECT_NEAR(in_b, 150, 20);
  EXPECT_TRUE(engine->reconfigure({}));
  engine->republish(std::vector<ListKey>{{ListKind::kScenario, "u1", "a"}}, engine.output);
  EXPECT_FALSE(engine.output.scenarios["a"].contains("u1"));
}

TEST(Scenarios, APriceChangeRepublishesOnlyTheListsThatHoldTheItem) {
  TestEngine engine(
      {{"publish.kinds", "none"}, {"scenarios.recent.publish", "true"}, {"scenarios.recent.fields", "price"}});
  engine.stream(events_from("a x view; b y view; c y view"));
  engine.output.transcript.clear();
  engine->apply({{described("x", {{"price", AttributeValue::number(2.5)}})}, 1}, engine.output);
  engine->settle(engine.output);
  EXPECT_THAT(engine.output.transcript, ::testing::AllOf(::testing::HasSubstr(R"("fields":{"price":2.5})"),
                                                         ::testing::Not(::testing::HasSubstr(R"("id":"y")"))));
}

}  // namespace

}  // namespace freshet::testing::rules
