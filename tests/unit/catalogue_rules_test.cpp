#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "app/service/catalogue.h"
#include "connectors/files/item_file.h"
#include "engine/base/errors.h"
#include "engine/models/view.h"
#include "tests/support/scratch_dir.h"
#include "tests/support/test_items.h"

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

Event file_row(const std::string& item, ItemDetails details = {}) {
  details.source = ItemSource::kFile;
  return item_event(item, std::move(details));
}

void load_file(TestEngine& engine, std::vector<Event> rows) {
  std::vector<std::string> earlier = engine->reader().items_from_files();
  for (const std::string& item : items_left_out(std::move(earlier), rows, false))
    rows.push_back(item_event(item, {.source = ItemSource::kMissingFromFile}));
  engine.stream(rows);
}

std::vector<std::string> listed_to_a_stranger(TestEngine& engine) { return answered_ids(engine, {.user = "stranger"}); }

TEST(CatalogueFile, DecidesWhatIsListedAndWhatItDropsComesBack) {
  TestEngine engine;
  engine.stream(events_from("ann mug view 1; ann tea view 2; ann POST view 3; bob cup view 4"));
  load_file(engine, {file_row("mug"), file_row("tea"), file_row("jug")});
  EXPECT_THAT(listed_to_a_stranger(engine), UnorderedElementsAre("mug", "tea", "jug"));
  EXPECT_THAT(engine.recommended("bob"), ::testing::Not(::testing::Contains("POST")));
  EXPECT_EQ(engine->reader().undescribed_items(), 2U);

  engine.reopen();
  load_file(engine, {file_row("mug")});
  EXPECT_THAT(listed_to_a_stranger(engine), ElementsAre("mug"));
  EXPECT_TRUE(engine.output.lists[ListKind::kUnavailable].contains("jug"));
  engine.stream({item_event("tea", {.source = ItemSource::kPartialFile})});
  EXPECT_THAT(listed_to_a_stranger(engine), UnorderedElementsAre("mug", "tea"));
  load_file(engine, {file_row("mug"), file_row("jug")});
  EXPECT_THAT(listed_to_a_stranger(engine), UnorderedElementsAre("mug", "jug"));

  engine.reopen({{"items.required", "false"}});
  EXPECT_THAT(listed_to_a_stranger(engine), UnorderedElementsAre("mug", "jug", "POST", "cup"));
}

TEST(CatalogueFile, DropsNoItemForARejectedRow) {
  const ScratchDir dir;
  TestEngine engine;
  const auto load = [&](const std::string& content) {
    load_file(engine, read_item_file(dir.write("feed", content)).events);
    return listed_to_a_stranger(engine);
  };
  load("sku,title,in_stock\nmug,Mug,1\ntea,Tea,1\njug,Jug,1\nurn,Urn,1\n");
  EXPECT_THAT(load("sku,title,in_stock\nmug,Mug,1\ntea,Tea,perhaps\njug,Jug, tall,1\nnew,New,perhaps\n"),
              UnorderedElementsAre("mug", "tea", "jug"));
  EXPECT_THAT(load("sku,title,in_stock\nmug,Mug,0\ntea,\"Tea, gre"), UnorderedElementsAre("tea", "jug"));
}

TEST(CatalogueFile, AListThatIsTooLongToStoreLetsItsItemThroughNoFilterOnIt) {
  std::string countries = "DE";
  for (int country = 0; country < 300; ++country) countries += "|c" + std::to_string(country);
  TestEngine engine;
  load_file(engine, read_item_file(ScratchDir().write(
                                       "feed", "sku,price,banned_in\nmug,1,FR|IT\ntea,1,\ngin,1," + countries + "\n"))
                        .events);
  const auto passing = [&engine](const char* condition) {
    Request request{.user = "stranger"};
    request.filter.condition = condition;
    return answered_ids(engine, request);
  };
  EXPECT_THAT(passing("'DE' NOT IN banned_in"), UnorderedElementsAre("mug", "tea"));
  EXPECT_THAT(passing("price = 1"), UnorderedElementsAre("mug", "tea", "gin"));
}

TEST(CatalogueFile, WinsOverEarlierEventsAndTakesAwayOnlyWhatAFileGave) {
  const auto one = AttributeValue::number(1), two = AttributeValue::number(2);
  TestEngine engine;
  load_file(engine, {file_row("mug", {.title = "Mug", .attributes = {{"price", one}, {"sale", one}}})});
  engine.stream({item_event("mug", {.available = false, .attributes = {{"price", two}, {"stock", two}}}, 9 * kDay)});
  load_file(engine, {file_row("mug", {.attributes = {{"price", one}}})});
  const ItemInfo mug = engine->reader().item("mug").value_or(ItemInfo());
  EXPECT_EQ(mug.attributes, (AttributeValues{{"price", one}, {"stock", two}}));
  EXPECT_EQ(mug.title, "");
  EXPECT_FALSE(mug.available);
  engine.stream({item_event("mug", {.attributes = {{"price", two}}}, 10 * kDay)});
  EXPECT_EQ(engine->reader().item("mug").value_or(ItemInfo()).attributes.at("price"), two);
}

TEST(CatalogueFile, ThatLacksMostItemsNeedsConfirming) {
  std::vector<std::string> earlier;
  std::vector<Event> rows;
  for (int item = 0; item < 100; ++item) {
    earlier.push_back(std::to_string(item));
    if (item < 50) rows.push_back(file_row(earlier.back()));
  }
  EXPECT_EQ(items_left_out(earlier, rows, false).size(), 50U);
  rows.pop_back();
  EXPECT_THROW(items_left_out(earlier, rows, false), UsageError);
  EXPECT_EQ(items_left_out(earlier, rows, true).size(), 51U);
  EXPECT_THAT(items_left_out(earlier, {item_event("1", {.source = ItemSource::kPartialFile})}, false), IsEmpty());
}

TEST(DeletedItem, LosesItsDescriptionAndStaysOutInAnyOrderOfArrival) {
  std::vector<Event> events = events_from("- story delete_item 20; ann story view 30; ann other view 31");
  events.push_back(item_event("story", {.title = "Wrong", .available = false}, 10 * kSecond));
  std::mt19937 random(1);
  for (int turn = 0; turn < 12; ++turn) {
    std::ranges::shuffle(events, random);
    TestEngine engine;
    engine.stream(events);
    EXPECT_THAT(listed_to_a_stranger(engine), ElementsAre("other"));
    EXPECT_THAT(engine.output.lists[ListKind::kUnavailable], IsEmpty());
    engine.stream({item_event("story", {.tags = {{"corrected"}}}, 40 * kSecond)});
    EXPECT_THAT(listed_to_a_stranger(engine), UnorderedElementsAre("other", "story"));
    EXPECT_EQ(engine->reader().item("story").value_or(ItemInfo()).title, "");
  }
}

TEST(Window, EndsItemsThatOnlyEventsDescribeUntilTheirNextEvent) {
  TestEngine engine(SettingValues{{"window", "1d"}});
  engine.stream({item_event("old", {.title = "Old"}, kDay),
                 item_event("new", {.title = "New"}, 9 * kDay),
                 item_event("read", {}, kDay),
                 item_event("kept", {.source = ItemSource::kTopic}, kDay),
                 {.user = "ann", .item = "read", .time = 9 * kDay}});
  engine.reopen();
  EXPECT_THAT(listed_to_a_stranger(engine), UnorderedElementsAre("new", "read", "kept"));
  EXPECT_EQ(engine->reader().view().cells.catalog().find("old"), kNoId);
  engine.stream({{.user = "bob", .item = "old", .time = 11 * kDay}});
  EXPECT_THAT(listed_to_a_stranger(engine), UnorderedElementsAre("old", "kept"));
  engine.reopen({{"window", "5d"}});
  EXPECT_THAT(listed_to_a_stranger(engine), UnorderedElementsAre("old", "new", "kept"));
}

TEST(Variants, ShareTheirProductsKeyAlsoWhileDormant) {
  TestEngine engine;
  const ItemDetails of_42{.attributes = {{"variant_of", AttributeValue::spelled("42.0")}}};
  ItemDetails sold_out = of_42;
  sold_out.available = false;
  engine.stream(
      {item_event("small", of_42), item_event("large", sold_out), item_event("42", {}), item_event("cap", {})});
  const Reader reader = engine->reader();
  const Catalog& catalog = reader.view().cells.catalog();
  EXPECT_EQ(catalog.product_of(catalog.find("small")), catalog.product_of("42"));
  EXPECT_EQ(catalog.product_of("large"), catalog.product_of("42"));
  EXPECT_NE(catalog.product_of("cap"), catalog.product_of("42"));
}

}  // namespace
}  // namespace freshet::testing
