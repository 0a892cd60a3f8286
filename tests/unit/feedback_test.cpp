#include <gmock/gmock.h>

#include "engine/base/random.h"
#include "engine/ranking/recommender.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using ::testing::Contains;
using ::testing::Not;

// A home page whose visitors click by each item's appeal and each place's attention.
class HomePage {
 public:
  explicit HomePage(SettingValues values = {}) : engine(with_defaults(std::move(values))) {}

  void describe(const std::string& item, double appeal, const std::string& tag = "news") {
    appeals[item] = appeal;
    const auto details = std::make_shared<ItemDetails>(ItemDetails{.tags = std::vector{tag}});
    engine.apply({{.action = Action::kDescribeItem, .item = item, .time = now, .details = details}});
  }
  std::vector<Event> showing(const std::string& user, const std::vector<std::string>& items) {
    std::vector<Event> events, clicks;
    now += 10 * kSecond;
    for (std::uint16_t place = 1; const std::string& item : items) {
      events.push_back({.action = Action::kImpression,
                        .user = user,
                        .item = item,
                        .time = now,
                        .scenario = "home",
                        .position = place});
      if (random.unit() < appeals[item] / place++)
        clicks.push_back({.user = user, .item = item, .type = "click", .time = now + kSecond});
    }
    events.insert(events.end(), clicks.begin(), clicks.end());
    return events;
  }
  std::vector<std::string> list_for(const std::string& user, const std::string& reason = "") {
    std::vector<std::string> items;
    const Answer answer = engine->reader().recommend({.scenario = "home", .user = user});
    for (const ListEntry& entry : answer.list.entries) {
      if (reason.empty() || kReasonNames[static_cast<std::size_t>(entry.reason)] == reason)
        items.emplace_back(entry.id);
    }
    return items;
  }
  // Each visitor is new, and is shown what the engine recommends.
  void serve(int visits) {
    for (; visits > 0; --visits) {
      const std::string user = "visitor " + std::to_string(++visitors);
      engine.apply(showing(user, list_for(user)));
    }
  }
  float appeal_of(const std::string& item) {
    const Reader reader = engine->reader();
    return reader.view().feedback.appeal_of(reader.view().cells.catalog().find(item));
  }

  TestEngine engine;
  std::map<std::string, double> appeals;
  Random random{3};
  Time now = 20'000 * kDay;
  int visitors = 0;

 private:
  static SettingValues with_defaults(SettingValues values) {
    values.insert({{"scenarios.home.k", "5"},
                   {"publish.kinds", "none"},
                   {"ncf.model", "off"},
                   {"recommend.sources", "neighbors,trending,new,content"}});
    return values;
  }
};

TEST(Feedback, AnItemIsJudgedAgainstThePlacesThatItHad) {
  HomePage page;
  for (int number = 0; number < 6; ++number) page.describe("usual " + std::to_string(number), 0.3);
  page.describe("buried", 0.6);
  page.describe("featured", 0.2);
  for (int visit = 0; visit < 2400; ++visit) {
    std::vector<std::string> items(6);
    for (int place = 0; place < 6; ++place) items[place] = "usual " + std::to_string((visit + place) % 6);
    if (visit % 2 == 0) items.front() = "featured", items.back() = "buried";
    page.engine.apply(page.showing("u" + std::to_string(visit), items));
  }
  EXPECT_GT(page.engine->reader().item("featured")->users, page.engine->reader().item("buried")->users);
  float usual = 0;
  for (int number = 0; number < 6; ++number) usual += page.appeal_of("usual " + std::to_string(number)) / 6;
  EXPECT_GT(page.appeal_of("buried"), 1.4 * usual);
  EXPECT_LT(page.appeal_of("featured"), usual);
  const std::vector<std::string> list = page.list_for("stranger");
  EXPECT_LT(std::ranges::find(list, "buried"), std::ranges::find(list, "featured"));
}

TEST(Feedback, ADuplicateTeachesNothingAndAClickMayArriveBeforeItsImpression) {
  HomePage in_order, otherwise;
  for (HomePage* page : {&in_order, &otherwise}) {
    page->describe("a", 1);
    page->describe("b", 0);
    std::vector<Event> events = page->showing("kim", {"a", "b"});
    if (page == &otherwise) std::rotate(events.begin(), events.end() - 1, events.end());
    page->engine.apply(events);
    if (page == &otherwise) page->engine.apply(events);
  }
  EXPECT_GT(in_order.appeal_of("a"), in_order.appeal_of("b"));
  EXPECT_NEAR(otherwise.appeal_of("a"), in_order.appeal_of("a"), 0.01);
}

TEST(Feedback, ExploringFindsAGoodNewItemWithinTheRulesAndIsRepeatable) {
  const auto run = [](HomePage& page) {
    for (int number = 0; number < 12; ++number) page.describe("old " + std::to_string(number), 0.3);
    page.serve(500);
    for (int number = 0; number < 4; ++number) page.describe("dud " + std::to_string(number), 0.05);
    page.describe("gem", 0.9);
    page.describe("banned", 0.9, "adult");
    page.engine.reopen();
    std::vector<std::string> explored;
    for (int visit = 0; visit < 300; ++visit) {
      std::ranges::copy(page.list_for("stranger", "explore"), std::back_inserter(explored));
      page.serve(1);
    }
    return explored;
  };
  const SettingValues rules = {{"scenarios.home.filter", "tags != 'adult'"}};
  HomePage page(rules), again(rules), never(SettingValues{{"scenarios.home.explore", "0"}});
  EXPECT_THAT(run(page), ::testing::AllOf(Not(::testing::IsEmpty()), Not(Contains("banned"))));
  EXPECT_EQ(page.list_for("stranger").at(0), "gem");
  EXPECT_EQ(page.engine->reader().item("banned")->users, 0U);
  run(again);
  EXPECT_EQ(again.list_for("stranger"), page.list_for("stranger"));
  EXPECT_THAT(run(never), ::testing::IsEmpty());
}

TEST(Feedback, AReaderGetsTheTagsThatTheyClickAndNotThoseThatTheyPassOver) {
  HomePage page;
  for (int number = 0; number < 40; ++number)
    page.describe(std::to_string(number), number % 2 == 0 ? 1 : 0, number % 2 == 0 ? "sport" : "opera");
  for (int list = 0; list < 10; ++list)
    page.engine.apply(
        page.showing("kim", {std::to_string(2 * list + list % 2), std::to_string(2 * list + 1 - list % 2)}));
  for (const std::string& item : page.list_for("kim")) EXPECT_EQ(std::stoi(item) % 2, 0) << item;
}

TEST(Feedback, ImpressionsPublishNothingAndAClickOnAListDoesNotTeachAsAFreeChoice) {
  HomePage page(SettingValues{{"scenarios.home.publish", "true"}});
  for (const char* item : {"a", "b", "c"}) page.describe(item, 0);
  page.engine.stream({{.user = "kim", .item = "a", .time = page.now}});
  const auto steps = [&page] { return page.engine->reader().recommender().ranker().steps(); };
  const auto published = page.engine.output.scenarios;
  page.engine.stream(page.showing("kim", {"b", "c"}));
  EXPECT_EQ(page.engine.output.scenarios.at("home").at("kim").size(), published.at("home").at("kim").size());
  page.engine.stream({{.user = "kim", .item = "c", .type = "click", .time = page.now + kSecond}});
  EXPECT_EQ(steps(), 0U);
  EXPECT_EQ(page.engine->reader().recommender().click_ranker().steps(), 1U);
}

std::shared_ptr<const AttributeValues> in_country(const std::string& country) {
  return std::make_shared<AttributeValues>(AttributeValues{{"country", AttributeValue::text(country)}});
}

std::vector<std::string> ids_for(TestEngine& engine, const Request& request) {
  std::vector<std::string> items;
  const Answer answer = engine->reader().recommend(request);
  for (const ListEntry& entry : answer.list.entries) items.emplace_back(entry.id);
  return items;
}

// Germans choose `rye`, and the twice as many others `corn`.
void fill_with_countries(TestEngine& engine) {
  std::vector<Event> events;
  for (Time user = 0; user < 150; ++user) {
    const bool is_german = user % 3 == 0;
    events.push_back({.user = std::to_string(user),
                      .item = is_german ? "rye" : "corn",
                      .time = user * kSecond,
                      .context = in_country(is_german ? "DE" : "US")});
  }
  engine.apply(events);
}

TEST(Context, AFirstTimeVisitorGetsWhatOthersInTheirContextChoose) {
  TestEngine engine;
  fill_with_countries(engine);
  engine.reopen({{"neighbors.k", "5"}});
  EXPECT_EQ(ids_for(engine, {}).at(0), "corn");
  EXPECT_EQ(ids_for(engine, {.context = *in_country("DE")}).at(0), "rye");
}

TEST(Context, AValueThatFewHaveTellsNothingOfWhatTheyChose) {
  TestEngine engine;
  fill_with_countries(engine);
  for (Time user = 0; user < 5; ++user)
    engine.apply({{.user = "islander " + std::to_string(user),
                   .item = "secret",
                   .time = 200 * kSecond,
                   .context = in_country("TV")}});
  EXPECT_EQ(ids_for(engine, {.context = *in_country("TV")}), ids_for(engine, {}));
}

TEST(Context, AttributesAndTheLastContextFollowALoginAndAreExportedAndErased) {
  TestEngine engine;
  fill_with_countries(engine);
  const auto details =
      std::make_shared<ItemDetails>(ItemDetails{.attributes = {{"street", AttributeValue::text("Lindenweg")}}});
  engine.stream({{.action = Action::kDescribeUser,
                  .user = "alias:pc",
                  .time = 201 * kSecond,
                  .details = details,
                  .context = in_country("DE")},
                 {.action = Action::kIdentify, .user = "kim", .time = 202 * kSecond, .alias = "pc"}});
  EXPECT_EQ(ids_for(engine, {.user = "kim"}).at(0), "rye");
  EXPECT_EQ(ids_for(engine, {.user = "kim", .context = *in_country("US")}).at(0), "corn");
  EXPECT_EQ(ids_for(engine, {.user = "alias:pc"}).at(0), "corn");
  const Event exported = engine->reader().events_of("kim").at(0);
  EXPECT_EQ(exported.details->attributes, details->attributes);
  EXPECT_EQ(*exported.context, *in_country("DE"));

  engine.stream(events_from("kim - delete_user 300"));
  EXPECT_EQ(ids_for(engine, {.user = "kim"}).at(0), "corn");
  engine->checkpoint();
  for (const auto& [key, value] : engine.store.committed) EXPECT_THAT(value, Not(::testing::HasSubstr("Lindenweg")));
}

TEST(Context, AFilesRowNeverBringsAnErasedUserBack) {
  TestEngine engine(SettingValues{{"window", "1d"}});
  const auto describe = [&engine](const char* user, ItemSource source) {
    const ItemDetails details{.attributes = {{"plan", AttributeValue::text("free")}}, .source = source};
    engine.stream({{.action = Action::kDescribeUser, .user = user, .details = std::make_shared<ItemDetails>(details)}});
    return engine->reader().events_of(user).size();
  };
  EXPECT_EQ(describe("kim", ItemSource::kPartialFile), 1U);
  engine.stream(events_from("kim - delete_user 300; lee a view 10000"));
  EXPECT_EQ(describe("kim", ItemSource::kPartialFile), 0U);
  engine.stream(events_from("lee a view 900000"));
  EXPECT_EQ(describe("kim", ItemSource::kPartialFile), 0U) << "the window has passed the erasure";
  EXPECT_EQ(describe("kim", ItemSource::kEvent), 1U);
}

TEST(Context, ADeletedItemLeavesNoIdBehindForTheNextItemToInherit) {
  TestEngine engine;
  engine.stream({{.action = Action::kDescribeItem, .item = "rye", .details = std::make_shared<ItemDetails>()}});
  fill_with_countries(engine);
  const auto mentions = [&engine, rye = engine->reader().view().cells.catalog().find("rye")] {
    const Reader reader = engine->reader();
    std::vector<ContextKey> keys;
    reader.view().cells.find_context("", in_country("DE").get(), keys);
    auto count = std::ranges::count(reader.view().feedback.newcomers(), rye);
    reader.view().feedback.contexts().for_each_leader(keys.at(0), [&](ItemId item) { count += item == rye ? 1 : 0; });
    return count;
  };
  EXPECT_EQ(mentions(), 2);
  engine.stream(events_from("- rye delete_item 500"));
  EXPECT_EQ(mentions(), 0);
}

TEST(Context, TheLastOneExpiresWithTheWindow) {
  TestEngine engine(SettingValues{{"window", "100s"}});
  engine.stream({{.user = "kim", .item = "a", .time = kSecond, .context = in_country("DE")}});
  engine.stream(events_from("lee a view 500"));
  EXPECT_THAT(engine->reader().events_of("kim"), ::testing::IsEmpty());
}

TEST(Engagement, WhatIsLeftAtOnceSinksInTrendingAndLeavesTheNeighboursAsTheyAre) {
  TestEngine engine, plain;
  std::vector<Event> events;
  for (Time user = 0; user < 12; ++user) {
    events.push_back({.user = std::to_string(user), .item = "bait", .type = "play", .time = user, .engagement = 0.02F});
    if (user < 8)
      events.push_back(
          {.user = std::to_string(user), .item = "film", .type = "play", .time = user, .engagement = 0.9F});
  }
  engine.stream(events);
  for (Event& event : events) event.engagement.reset();
  plain.stream(events);
  engine.reopen({{"neighbors.k", "5"}});
  EXPECT_EQ(ids_for(engine, {}).at(0), "film");
  EXPECT_EQ(ids_for(plain, {}).at(0), "bait");
  EXPECT_EQ(engine->reader().list({ListKind::kItemNeighbors, "film"}).entries.at(0).score,
            plain->reader().list({ListKind::kItemNeighbors, "film"}).entries.at(0).score);
  EXPECT_EQ(engine->verify(), std::vector<std::string>());
  EXPECT_NEAR(engine->reader().events_of("11").at(0).engagement.value_or(1), 0.02, 0.01);
}

TEST(Trending, AFloodOfIdsWithOneEventDoesNotTopAFirstTimeVisitorsList) {
  TestEngine engine;
  std::vector<Event> events;
  for (Time user = 0; user < 40; ++user) {
    for (Time item = 0; item <= user % 15; ++item)
      events.push_back({.user = std::to_string(user), .item = "i" + std::to_string(item), .time = user * kSecond});
  }
  for (int id = 0; id < 200; ++id)
    events.push_back({.user = "bot" + std::to_string(id), .item = "spam", .time = 50 * kSecond});
  engine.stream(events);
  EXPECT_EQ(ids_for(engine, {}).at(0), "i0");
  EXPECT_EQ(engine.published(ListKind::kTrending, "all").at(0), "i0");
}

}  // namespace
}  // namespace freshet::testing
