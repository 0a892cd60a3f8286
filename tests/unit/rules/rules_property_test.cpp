#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/base/random.h"
#include "engine/events/times.h"
#include "tests/unit/rules/rules_support.h"

namespace freshet::testing::rules {
namespace {

constexpr Time kFirstHour = 1'700'000'000 * kSecond;

struct PlainItem {
  std::optional<int> price, cost;
  std::optional<std::string> brand;
  std::set<std::string> lands;
  bool sale = false;
  std::optional<int> hour;  // When it is published, counted from kFirstHour.
  std::optional<std::string> parent;
};

// A condition as text, and what it means.
struct PlainCondition {
  std::string text;
  std::function<bool(const PlainItem&)> holds;
};

// What `now`, the request's items, its user and its context stand for.
struct PlainRequest {
  int hour = 0;
  PlainItem first, seed;
  std::set<std::string> muted;
  std::optional<int> budget;
  std::optional<std::string> land;
};

PlainCondition random_condition(Random& random, const PlainRequest& asked, int depth) {
  const int number = static_cast<int>(random.below(10));
  const std::string brand = fmt::format("b{}", random.below(4)), land = fmt::format("l{}", random.below(3));
  if (depth > 0 && random.below(3) > 0) {
    const PlainCondition left = random_condition(random, asked, depth - 1),
                         right = random_condition(random, asked, depth - 1);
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
      {fmt::format("published >= now - {}h", number),
       [=](const PlainItem& item) { return item.hour && *item.hour >= asked.hour - number; }},
      {"stamp <= NOW()", [=](const PlainItem& item) { return item.hour && *item.hour <= asked.hour; }},
      {"stamp + 90m > now", [=](const PlainItem& item) { return item.hour && *item.hour >= asked.hour - 1; }},
      {"now = stamp", [=](const PlainItem& item) { return item.hour == asked.hour; }},
      {fmt::format("published IN (1, {})", (kFirstHour + number * kHour) / kMillisecond),
       [=](const PlainItem& item) { return item.hour == number; }},
      {fmt::format("(price - cost) * 2 >= {} - 5", number),
       [=](const PlainItem& item) { return item.price && item.cost && (*item.price - *item.cost) * 2 >= number - 5; }},
      {"price / cost > 1",
       [](const PlainItem& item) { return item.price && item.cost > 0 && *item.price > *item.cost; }},
      {"price < seed.price * 0.5 + 1",
       [=](const PlainItem& item) {
         return item.price && asked.seed.price && 2 * *item.price < *asked.seed.price + 2;
       }},
      {"price <= items.price - 1",
       [=](const PlainItem& item) {
         return item.price && (item.price < asked.seed.price || item.price < asked.first.price);
       }},
      {"brand NOT IN items.brand",
       [=](const PlainItem& item) {
         return !item.brand || (item.brand != asked.seed.brand && item.brand != asked.first.brand);
       }},
      {"'l1' < lands AND lands > brand", [](const PlainItem& item) { return item.brand && item.lands.contains("l2"); }},
      {"brand NOT IN user.muted",
       [=](const PlainItem& item) { return !item.brand || !asked.muted.contains(*item.brand); }},
      {"price <= User.Budget - 1", [=](const PlainItem& item) { return item.price && item.price < asked.budget; }},
      {"context.land IN lands", [=](const PlainItem& item) { return asked.land && item.lands.contains(*asked.land); }},
      {"user.budget > 4", [=](const PlainItem&) { return asked.budget > 4; }},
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
      const PlainItem& item = items[name] = {
          sometimes(static_cast<int>(random.below(10))),
          sometimes(static_cast<int>(random.below(10))),
          sometimes(fmt::format("b{}", random.below(4))),
          {fmt::format("l{}", random.below(3)), fmt::format("l{}", random.below(3))},
          random.below(9) == 0,
          sometimes(static_cast<int>(random.below(10))),
          random.below(2) == 0 ? std::nullopt : std::optional(fmt::format("i{}", 300 + random.below(100)))};
      const Time published = kFirstHour + item.hour.value_or(0) * kHour;
      const auto if_published = [&item](const std::string& text) {
        return item.hour ? std::optional(AttributeValue::spelled(text)) : std::nullopt;
      };
      const auto number = [](std::optional<int> value) {
        return value ? std::optional(AttributeValue::number(*value)) : std::nullopt;
      };
      events.push_back(described(
          name, {{"price", number(item.price)},
                 {"cost", number(item.cost)},
                 {"brand", item.brand ? std::optional(AttributeValue::text(*item.brand)) : std::nullopt},
                 {"lands", AttributeValue::list({item.lands.begin(), item.lands.end()})},
                 {"published", if_published(format_time(published))},
                 {"stamp", if_published(std::to_string(published / kMillisecond))},
                 {"variant_of", item.parent ? std::optional(AttributeValue::text(*item.parent)) : std::nullopt},
                 {"sale", AttributeValue::boolean(item.sale)}}));
    }
    engine.apply(events);
  }

  // Gives the user new attributes, some of which they then lack.
  void describe_user(const std::string& user, PlainRequest& asked) {
    asked.muted = {fmt::format("b{}", random.below(6)), fmt::format("b{}", random.below(6))};
    asked.budget = random.below(4) == 0 ? std::nullopt : std::optional(static_cast<int>(random.below(10)));
    asked.land = fmt::format("l{}", random.below(3));
    Event event =
        described("", {{"muted", AttributeValue::list({asked.muted.begin(), asked.muted.end()})},
                       {"budget", asked.budget ? std::optional(AttributeValue::number(*asked.budget)) : std::nullopt}});
    event.action = Action::kDescribeUser;
    event.user = user;
    event.context = std::make_shared<AttributeValues>(AttributeValues{{"land", AttributeValue::text(*asked.land)}});
    engine.apply({event});
  }

  std::string product_of(const std::string& item) const { return items.at(item).parent.value_or(item); }

  // As a variant of the request's item, or of one that the user has seen.
  bool is_hidden_from(const std::string& user, const std::string& item) {
    const Reader reader = engine->reader();
    return product_of(item) == product_of("i0") ||
           (!reader.scenarios().named("ruled").allows_seen &&
            std::ranges::any_of(reader.history(user, kItems),
                                [&](const HistoryEntry& seen) { return product_of(seen.item) == product_of(item); }));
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
                     {"scenarios.plain.variants", "all"},
                     {"scenarios.joined.model", GetParam()},
                     {"scenarios.joined.seen", "allow"},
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
  const bool falls_back_to_trending = engine->reader().scenarios().named("plain").falls_back_to_trending();
  for (int turn = 0; turn < 25; ++turn) {
    describe_some(20);
    if (turn == 12) engine.reopen();
    PlainRequest asked{turn % 12, items.at("i1"), items.at("i0")};
    describe_user("u1", asked);
    // The request's context wins over the user's last.
    if (turn % 3 == 0) asked.land = "l1";
    const PlainCondition condition = random_condition(random, asked, 3);
    SCOPED_TRACE(condition.text);
    Request request{.scenario = "plain", .user = "u1", .items = {"i1", "i0"}, .filter = {.k = 1000}};
    // The request's time wins over the clock's.
    engine->set_wall_clock(kFirstHour + (turn % 2 == 0 ? asked.hour : 99) * kHour);
    if (turn % 2 == 1) request.filter.time = kFirstHour + asked.hour * kHour;
    if (turn % 3 == 0) request.context["land"] = AttributeValue::text("l1");
    Ids expected = ids_for(engine, request);
    ASSERT_TRUE(falls_back_to_trending ? expected.size() == kItems - 2 : !expected.empty());
    std::erase_if(expected, [&](const std::string& item) { return !condition.holds(items.at(item)); });
    request.filter.condition = condition.text;
    const Ids all = ids_for(engine, request);
    ASSERT_EQ(std::set(all.begin(), all.end()), std::set(expected.begin(), expected.end()));
    ASSERT_EQ(all.size(), expected.size());
    request.filter.k = 7;
    ASSERT_EQ(ids_for(engine, request), Ids(all.begin(), all.begin() + std::min<std::size_t>(7, all.size())));

    const auto names = [&condition](const char* prefix) { return condition.text.find(prefix) != std::string::npos; };
    if (names("items.") || names("seed.") || names("ser.") || names("context.")) continue;
    for (const ListKey& key : {ListKey{ListKind::kItemNeighbors, "i0"}, ListKey{ListKind::kTrending, "all"}}) {
      std::set<std::string> products;
      for (const std::string& id : ids_in(engine->reader().list(key, request.filter))) {
        ASSERT_TRUE(condition.holds(items.at(id)));
        ASSERT_TRUE(products.insert(product_of(id)).second && (key.id == "all" || product_of(id) != product_of("i0")));
      }
    }
  }
}

TEST_P(RandomCatalogue, RulesHoldInAnswersAndOnTheTopicAsPricesChange) {
  const auto expect_ruled = [this](const Ids& ids) {
    std::map<std::string, int> brands;
    std::set<std::string> products;
    for (const std::string& id : ids) {
      EXPECT_LT(items.at(id).price.value_or(99), 8) << id;
      EXPECT_TRUE(!items.at(id).brand || ++brands[*items.at(id).brand] <= 2) << id;
      EXPECT_TRUE(products.insert(product_of(id)).second) << id;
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
    EXPECT_EQ(all[1] == "i599", items.at("i599").price.value_or(99) < 8 && !is_hidden_from("u2", "i599"));
    request.filter.k = 3;
    EXPECT_EQ(ids_for(engine, request), Ids(all.begin(), all.begin() + 3));
  }
}

TEST_P(RandomCatalogue, EachUserIsHeldToTheirOwnAttributesAndLastContext) {
  const bool is_for_users = engine->reader().scenarios().named("plain").is_for() == Scenario::For::kUser;
  engine.reopen({{"scenarios.own.model", GetParam()},
                 {"scenarios.own.filter", "brand NOT IN user.muted AND context.land IN lands"},
                 {"scenarios.own.publish", is_for_users ? "true" : "false"}});
  std::map<std::string, PlainRequest> users;
  for (int turn = 0; turn < 30; ++turn) {
    const std::string user = fmt::format("u{}", random.below(12));
    describe_user(user, users[user]);
  }
  engine->settle(engine.output);
  std::size_t listed = 0;
  for (const auto& [user, traits] : users) {
    Ids ids = ids_for(engine, {.scenario = "own", .user = user, .items = {"i0"}});
    if (is_for_users)
      std::ranges::transform(engine.output.scenarios["own"][user], std::back_inserter(ids), &PlainNeighbor::id);
    for (const std::string& id : ids) {
      EXPECT_FALSE(traits.muted.contains(items.at(id).brand.value_or(""))) << user << id;
      EXPECT_TRUE(items.at(id).lands.contains(traits.land.value_or(""))) << user << id;
    }
    listed += ids.size();
  }
  EXPECT_GT(listed, 0U);
  EXPECT_EQ(ids_for(engine, {.scenario = "own", .user = "u15", .items = {"i0"}}), Ids());
}

TEST_P(RandomCatalogue, APageShowsAProductOnceAndOtherwiseWhatEachListWould) {
  const bool is_own = engine->reader().scenarios().named("plain").lists_own_items();
  for (int turn = 0; turn < 4; ++turn) {
    describe_some(60);
    std::vector<Request> page;
    for (const char* scenario : {"ruled", "joined", "default", "joined"})
      page.push_back({.scenario = scenario, .user = "u3", .items = {fmt::format("i{}", turn)}, .filter = {.k = 6}});
    const std::vector<Answer> answers = engine->reader().recommend_page(page);
    std::set<std::string> products = {product_of(page[0].items[0])};
    for (std::size_t at = 0; at < page.size(); ++at) {
      const bool stands_apart = is_own && page[at].scenario != "default";
      for (const auto& [name, item] : items) {
        if (!stands_apart && products.contains(product_of(name))) page[at].filter.exclude.push_back(name);
      }
      const Ids ids = ids_in(answers[at].list);
      ASSERT_FALSE(at == 1 && ids.empty());
      EXPECT_EQ(ids, ids_for(engine, page[at])) << at;
      for (const std::string& id : ids) EXPECT_TRUE(stands_apart || products.insert(product_of(id)).second) << id;
    }
  }
}

TEST_P(RandomCatalogue, JoiningVariantsLosesNoProduct) {
  Request request{.scenario = "plain", .user = "u1", .items = {"i0"}, .filter = {.k = 1000}};
  std::multiset<std::string> expected, listed;
  for (const std::string& id : ids_for(engine, request)) {
    if (!expected.contains(product_of(id)) && product_of(id) != product_of("i0")) expected.insert(product_of(id));
  }
  request.scenario = "joined";
  for (const std::string& id : ids_for(engine, request)) listed.insert(product_of(id));
  EXPECT_EQ(listed, expected);
}

}  // namespace
}  // namespace freshet::testing::rules
