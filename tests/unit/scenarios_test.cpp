#include <fmt/format.h>
#include <gmock/gmock.h>
#include "engine/base/errors.h"
#include "engine/base/random.h"
#include "engine/base/words.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using Ids = std::vector<std::string>;

Event described(const std::string& item, const std::map<std::string, std::optional<AttributeValue>>& attributes,
                const std::string& title = "") {
  const auto details = std::make_shared<ItemDetails>(ItemDetails{.attributes = attributes});
  if (!title.empty()) details->title = title;
  return {.action = Action::kDescribeItem, .item = item, .details = details};
}

Ids ids_for(TestEngine& engine, const Request& request) {
  const List list = engine->reader().recommend(request).list;
  Ids ids(list.entries.size());
  std::ranges::transform(list.entries, ids.begin(), [](const ListEntry& entry) { return std::string(entry.id); });
  return ids;
}

struct PlainItem {
  std::optional<int> price, cost;
  std::optional<std::string> brand;
  std::set<std::string> lands;
  bool sale = false;
};

// A condition as text, and what it means.
struct PlainCondition {
  std::string text;
  std::function<bool(const PlainItem&)> holds;
};

PlainCondition random_condition(Random& random, int depth) {
  const int number = static_cast<int>(random.below(10));
  const std::string brand = fmt::format("b{}", random.below(4)), land = fmt::format("l{}", random.below(3));
  if (depth > 0 && random.below(3) > 0) {
    const PlainCondition left = random_condition(random, depth - 1), right = random_condition(random, depth - 1);
    switch (random.below(3)) {
      case 0:
        return {fmt::format("({} AND {})", left.text, right.text),
                [=](const PlainItem& item) { return left.holds(item) && right.holds(item); }};
      case 1:
        return {fmt::format("({} or {})", left.text, right.text),
                [=](const PlainItem& item) { return left.holds(item) || right.holds(item); }};
      default: return {fmt::format("NOT {}", left.text), [=](const PlainItem& item) { return !left.holds(item); }};
    }
  }
  const std::vector<PlainCondition> comparisons = {
      {fmt::format("price<{}", number), [=](const PlainItem& item) { return item.price && *item.price < number; }},
      {fmt::format("{}.0 <= Price", number),
       [=](const PlainItem& item) { return item.price && *item.price >= number; }},
      {fmt::format("price != '{}'", number), [=](const PlainItem& item) { return item.price != number; }},
      {"price > cost", [](const PlainItem& item) { return item.price && item.cost && *item.price > *item.cost; }},
      {"price = cost", [](const PlainItem& item) { return item.price && item.price == item.cost; }},
      {fmt::format("brand NOT IN ('{}', 'b0')", brand),
       [=](const PlainItem& item) { return item.brand != brand && item.brand != "b0"; }},
      {fmt::format("brand >= '{}'", brand), [=](const PlainItem& item) { return item.brand && *item.brand >= brand; }},
      {fmt::format("'{}' in lands", land), [=](const PlainItem& item) { return item.lands.contains(land); }},
      {"sale", [](const PlainItem& item) { return item.sale; }}};
  return comparisons[random.below(comparisons.size())];
}

class RandomCatalogue : public ::testing::TestWithParam<const char*> {
 protected:
  void describe_some(std::size_t count) {
    std::vector<Event> events;
    for (; count > 0; --count) {
      const std::string name = fmt::format("i{}", items.size() < kItems ? items.size() : random.below(kItems));
      const auto sometimes = [this](auto value) { return random.below(5) == 0 ? std::nullopt : std::optional(value); };
      const PlainItem& item = items[name] = {sometimes(static_cast<int>(random.below(10))),
                                             sometimes(static_cast<int>(random.below(10))),
                                             sometimes(fmt::format("b{}", random.below(4))),
                                             {fmt::format("l{}", random.below(3)), fmt::format("l{}", random.below(3))},
                                             random.below(9) == 0};
      const auto number = [](std::optional<int> value) {
        return value ? std::optional(AttributeValue::number(*value)) : std::nullopt;
      };
      events.push_back(
          described(name, {{"price", number(item.price)},
                           {"cost", number(item.cost)},
                           {"brand", item.brand ? std::optional(AttributeValue::text(*item.brand)) : std::nullopt},
                           {"lands", AttributeValue::list({item.lands.begin(), item.lands.end()})},
                           {"sale", AttributeValue::boolean(item.sale)}}));
    }
    engine.apply(events);
  }

  void SetUp() override {
    describe_some(kItems);
    std::vector<Event> events;
    for (Time at = 0; at < 1500; ++at) {
      events.push_back({.user = fmt::format("u{}", random.below(20)),
                        .item = fmt::format("i{}", random.below(random.below(kItems - 50) + 1)),
                        .type = at % 2 == 0 ? "view" : "purchase",
                        .time = at * kMinute,
                        .order = std::to_string(at / 200)});
    }
    engine.apply(events);
  }

  static constexpr std::size_t kItems = 600;
  Random random{7};
  std::map<std::string, PlainItem> items;
  TestEngine engine{{{"neighbors.min_support", "1"},
                     {"scenarios.plain.model", GetParam()},
                     {"scenarios.plain.seen", "allow"},
                     {"scenarios.ruled.model", GetParam()},
                     {"scenarios.ruled.filter", "price < 8"},
                     {"scenarios.ruled.at_most.brand", "2"},
                     {"scenarios.ruled.publish", "true"},
                     {"scenarios.ruled.boosts.1.when", "sale"},
                     {"scenarios.ruled.boosts.1.by", "5"},
                     {"scenarios.ruled.pins.1.item", "i599"},
                     {"scenarios.ruled.pins.1.at", "2"}}};
};

INSTANTIATE_TEST_SUITE_P(Models, RandomCatalogue,
                         ::testing::Values("blend", "item_knn", "user_knn", "ncf", "trending", "similar", "together",
                                           "again", "recent", "popular"));

TEST_P(RandomCatalogue, ListsHoldWhatAPlainEvaluationLetsThrough) {
  const bool has_filler = engine->reader().scenarios().named("plain").has_filler();
  for (int turn = 0; turn < 25; ++turn) {
    describe_some(20);
    if (turn == 12) engine.reopen();
    const PlainCondition condition = random_condition(random, 3);
    SCOPED_TRACE(condition.text);
    Request request{.scenario = "plain", .user = "u1", .items = {"i0"}, .filter = {.k = 1000}};
    Ids expected = ids_for(engine, request);
    ASSERT_TRUE(has_filler ? expected.size() == kItems - 1 : !expected.empty());
    std::erase_if(expected, [&](const std::string& item) { return !condition.holds(items.at(item)); });
    request.filter.condition = condition.text;
    const Ids all = ids_for(engine, request);
    ASSERT_EQ(std::set(all.begin(), all.end()), std::set(expected.begin(), expected.end()));
    ASSERT_EQ(all.size(), expected.size());
    request.filter.k = 7;
    ASSERT_EQ(ids_for(engine, request), Ids(all.begin(), all.begin() + std::min<std::size_t>(7, all.size())));

    for (const ListKey& key : {ListKey{ListKind::kItemNeighbors, "i0"}, ListKey{ListKind::kTrending, "all"}}) {
      const List list = engine->reader().list(key, request.filter);
      for (const ListEntry& entry : list.entries) ASSERT_TRUE(condition.holds(items.at(std::string(entry.id))));
    }
  }
}

TEST_P(RandomCatalogue, RulesHoldInAnswersAndOnTheTopicAsPricesChange) {
  const auto expect_ruled = [this](const Ids& ids) {
    std::map<std::string, int> brands;
    for (const std::string& id : ids) {
      EXPECT_LT(items.at(id).price.value_or(99), 8) << id;
      EXPECT_TRUE(!items.at(id).brand || ++brands[*items.at(id).brand] <= 2) << id;
    }
  };
  for (int turn = 0; turn < 3; ++turn) {
    describe_some(150);
    engine->settle(engine.output);
    ASSERT_FALSE(engine.output.scenarios["ruled"].empty());
    for (const auto& [id, entries] : engine.output.scenarios["ruled"]) {
      Ids ids(entries.size());
      std::ranges::transform(entries, ids.begin(), &PlainNeighbor::id);
      expect_ruled(ids);
    }
    Request request{.scenario = "ruled", .user = "u2", .items = {"i0"}, .filter = {.k = 30}};
    const Ids all = ids_for(engine, request);
    expect_ruled(all);
    ASSERT_GT(all.size(), 3U);
    EXPECT_EQ(all[1] == "i599", items.at("i599").price.value_or(99) < 8);
    request.filter.k = 3;
    EXPECT_EQ(ids_for(engine, request), Ids(all.begin(), all.begin() + 3));
  }
}

TEST(Conditions, SayWhatIsWrongAndWhere) {
  const auto error_of = [](const std::string& text) -> std::string {
    try {
      Condition::parse(text);
    } catch (const RequestError& error) {
      return error.what();
    }
    return "";
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(error_of("price <"), HasSubstr("at column 8"));
  EXPECT_THAT(error_of("größe = 'x"), HasSubstr("a closing quote at column 11"));
  EXPECT_THAT(error_of("a = 1 b = 2"), HasSubstr("AND, OR or the end at column 7"));
  for (const char* text : {"title LIKE 'a%'", "price not between 1 and 2", "brand IS NULL"})
    EXPECT_THAT(error_of(text), HasSubstr("no LIKE, BETWEEN or IS) at column 7"));
  EXPECT_THAT(error_of("(a AND"), HasSubstr("a comparison"));
  EXPECT_THAT(error_of("a NOT b"), HasSubstr("column 3"));
  EXPECT_THAT(error_of(std::string(5000, '(')), HasSubstr("nested"));
  EXPECT_THAT(error_of(std::string(9000, 'a')), HasSubstr("bytes"));
  EXPECT_EQ(error_of(R"(android OR "in" IN (1, -2.5, $x) AND notes <> seed.notes AND 3d_model = TRUE)"), "");
}

TEST(Conditions, CompareCodesAsTextAndDatesInTime) {
  TestEngine engine;
  engine.stream({described("a", {{"zip", AttributeValue::spelled("01067")},
                                 {"day", AttributeValue::spelled("2024-03-01")},
                                 {"size", AttributeValue::list({"38", "44"})}}),
                 described("b", {{"zip", AttributeValue::spelled("1067")},
                                 {"day", AttributeValue::spelled("2024-03-01T10:00:00Z")},
                                 {"size", AttributeValue::spelled("40.50")}})});
  for (const auto& [condition, item] : std::map<std::string, std::string>{{"zip = 01067", "a"},
                                                                          {"zip = '1067'", "b"},
                                                                          {"day > '2024-03-01 09:00'", "b"},
                                                                          {"day <= '2024-03-01'", "a"},
                                                                          {"size > 41", "a"},
                                                                          {"size = 40.5", "b"},
                                                                          {"id = 'b'", "b"},
                                                                          {"true and(zip = 1067)", "b"}})
    EXPECT_EQ(ids_for(engine, {.filter = {.condition = condition}}), Ids{item}) << condition;
}

TEST(Conditions, OrderTimesOfDifferentZonesByTheirInstant) {
  TestEngine engine;
  engine.stream({described("berlin", {{"from", AttributeValue::spelled("2024-03-01T00:30:00.5+01:00")}}),
                 described("utc", {{"from", AttributeValue::spelled("2024-02-29T23:45:00Z")}}),
                 described("denver", {{"from", AttributeValue::spelled("2024-02-29 17:10-0700")}})});
  const auto passing = [&](const std::string& condition) {
    return ids_for(engine, {.filter = {.condition = condition}});
  };
  EXPECT_EQ(passing("from < '2024-02-29T23:40'"), Ids{"berlin"});
  EXPECT_EQ(passing("from >= '2024-03'"), Ids{"denver"});
  EXPECT_EQ(passing("from > '2024-03-01T01:40+02' AND from < '2024-03-01T05:20:00+05:30'"), Ids{"utc"});
}

TEST(Conditions, OrderAgainstAnyValueOfAList) {
  TestEngine engine;
  engine.stream(
      {described("a", {{"size", AttributeValue::number(5)}}), described("b", {{"size", AttributeValue::number(20)}})});
  const AttributeValues params = {{"sizes", AttributeValue::list({"9", "x", "10", "6"})}};
  EXPECT_EQ(ids_for(engine, {.filter = {.condition = "size < $sizes", .params = params}}), Ids{"a"});
  EXPECT_EQ(ids_for(engine, {.filter = {.condition = "size >= $sizes", .params = params}}), Ids{"b"});
}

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
  EXPECT_EQ(engine->reader().find_items("BRULEE creme", 5), Ids{"new"});
  engine.stream(events_from("- new delete_item 6"));
  EXPECT_EQ(engine.recommended("u"), Ids());
  EXPECT_EQ(engine->reader().find_items("torch", 5), Ids());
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

}  // namespace freshet::testing
