#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/base/errors.h"
#include "engine/models/view.h"
#include "engine/ranking/match_cache.h"
#include "tests/unit/rules/rules_support.h"

namespace freshet::testing::rules {
namespace {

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
  EXPECT_THAT(error_of("day > 2024-03-01"), HasSubstr("in single quotes: '2024-03-01'"));
  EXPECT_THAT(error_of("a * > 1"), HasSubstr("column 5"));
  EXPECT_THAT(error_of("(a + 1) AND b"), HasSubstr("a comparison with the value at column 2"));
  EXPECT_THAT(error_of("price - items.price > 0"), HasSubstr("is a list"));
  EXPECT_THAT(error_of("a > now - 99999999d"), HasSubstr("column 11"));
  EXPECT_THAT(error_of("a > " + std::string(5000, '(')), HasSubstr("nested"));
  EXPECT_EQ(error_of("((a + 1) * (2) > (b) AND (')' = c)) OR (a) NOT IN (1, b - 1) OR nowhere = 5ms"), "");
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

TEST(Conditions, AreBoundedByWhatTheyCostAndNotByHowTheyAreSpelled) {
  std::string same = "a IN (b", different = "a IN (b", sum = "a > 1";
  for (int more = 0; more < 60; ++more) {
    same += ",b,1";
    different += fmt::format(",b{}", more);
    sum += "+1";
  }
  EXPECT_EQ(Condition::parse(same + ")").operands(Operand::Kind::kAttribute).size(), 2U);
  EXPECT_THROW(Condition::parse(different + ")"), RequestError);
  EXPECT_THROW(Condition::parse(sum), RequestError);
}

TEST(Conditions, CalculateWithPricesAsDecimals) {
  TestEngine engine;
  engine.stream({described("a", {{"price", AttributeValue::spelled("19.99")}}),
                 described("b", {{"price", AttributeValue::spelled("9.99")}})});
  EXPECT_EQ(ids_for(engine, {.filter = {.condition = "price - 10 >= 9.99"}}), Ids{"a"});
  EXPECT_EQ(ids_for(engine, {.items = {"a"}, .filter = {.condition = "price = seed.price - 10"}}), Ids{"b"});
  EXPECT_EQ(ids_for(engine, {.filter = {.condition = "price / 0 > 1"}}), Ids());
}

TEST(Conditions, ThatOrderANumberOrATimeAgainstTextAreRefused) {
  TestEngine engine(SettingValues{{"scenarios.cheap.filter", "price < $most"}});
  for (const char* price : {"1", "2", "on request"}) {
    engine.stream({described(price,
                             {{"price", AttributeValue::spelled(price)},
                              {"day", AttributeValue::text("2024-03-01")},
                              {"brand", AttributeValue::text("Acme")}},
                             price[0] == '1' ? "1984" : "Emma")});
  }
  for (const auto& [condition, cause] : std::map<std::string, std::string>{{"day >= 'now-48h'", "'now-48h'"},
                                                                           {"'cheap' > price", "'cheap'"},
                                                                           {"brand < now", "'brand'"},
                                                                           {"price < seed.brand * 2", "'brand'"},
                                                                           {"day > 2023", "'2023-01-01'"},
                                                                           {"brand IN items.brnad", "'brand'"}})
    EXPECT_THAT(refusal_of(engine, {.filter = {.condition = condition}}), ::testing::HasSubstr(cause)) << condition;
  EXPECT_THAT(refusal_of(engine, {.scenario = "cheap", .filter = {.params = {{"most", AttributeValue::text("ten")}}}}),
              ::testing::HasSubstr("'ten'"));
  EXPECT_EQ(refusal_of(engine, {.filter = {.condition = "title > 'D' AND price != 'on request' AND price < 2"}}), "");
}

TEST(Conditions, OfAScenarioAreRefusedIfNewAndWrongButNotOnceTheStateHasLivedWithThem) {
  const SettingValues on_sale = {{"scenarios.home.filter", "sale"}}, misspelt = {{"scenarios.home.filter", "sael"}};
  TestEngine engine(on_sale);
  EXPECT_NO_THROW(engine->check_rules(misspelt));
  engine.stream({described("a", {{"sale", AttributeValue::boolean(true)}}, "Mug")});
  EXPECT_THROW(engine->check_rules(misspelt), UsageError);
  EXPECT_THROW(engine->check_rules({{"scenarios.home.filter", "sale > 1"}}), UsageError);
  engine.stream({described("a", {{"sale", std::nullopt}})});
  EXPECT_NO_THROW(engine->check_rules(on_sale));
  engine.reopen();
  EXPECT_NO_THROW(engine->check_rules(on_sale));
  EXPECT_THROW(engine->check_rules(misspelt), UsageError);
  EXPECT_THAT(engine->reader().rule_warnings(), ::testing::ElementsAre(::testing::HasSubstr("'sale'")));
}

TEST(Conditions, MatchAcrossTheBlocksOfALargeCatalogue) {
  constexpr std::size_t kItems = 2 * MagnitudeColumn::kBlock + 70;
  TestEngine engine(SettingValues{{"publish.kinds", "trending"}});
  std::vector<Event> events;
  for (std::size_t item = 0; item < kItems; ++item) {
    events.push_back(
        described(std::to_string(item),
                  {{"left", AttributeValue::text(fmt::format("x{}", item % 5))},
                   {"right", AttributeValue::text(fmt::format("x{}", item % 7))},
                   {"late", item > 3000 ? std::optional(AttributeValue::number(item % 3)) : std::nullopt}}));
  }
  engine.apply(events);
  const Reader reader = engine->reader();
  const Catalog& catalog = reader.view().cells.catalog();
  const ItemSet found =
      items_matching(catalog, Condition::parse("left = right OR left > 'x3' AND NOT late * 2 < 3 OR id < 9"), {});
  for (std::size_t item = 0; item < kItems; ++item) {
    ASSERT_EQ(found.contains(catalog.find(std::to_string(item))),
              item % 5 == item % 7 || (item % 5 == 4 && (item <= 3000 || item % 3 == 2)) || item < 9)
        << item;
  }
}

TEST(MatchCache, FollowsTheClockAndLosesLittleByOneConditionTooMany) {
  TestEngine engine;
  engine.stream({described("a", {{"from", AttributeValue::number(100)}})});
  const Reader reader = engine->reader();
  MatchCache cache(reader.view().cells.catalog(), 0);
  const Condition begun = Condition::parse("from <= now");
  EXPECT_EQ(cache.matching(begun, {.now = 99 * kSecond})->count(), 0U);
  EXPECT_EQ(cache.matching(begun, {.now = 100 * kSecond})->count(), 1U);

  constexpr std::size_t kTurns = 20;
  for (std::vector<Condition> conditions; conditions.size() < 36;) {
    conditions.push_back(Condition::parse("from > 1"));
    MatchCache small(reader.view().cells.catalog(), 0);
    for (std::size_t turn = 0; turn < kTurns; ++turn) {
      for (const Condition& condition : conditions) ASSERT_EQ(small.matching(condition, {})->count(), 1U);
    }
    EXPECT_LT(small.misses(), kTurns * conditions.size() / 3);
  }
}

}  // namespace
}  // namespace freshet::testing::rules
