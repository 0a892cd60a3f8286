#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <memory>

#include "engine/base/random.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

Event item_titled(const std::string& id, const std::string& title, bool available = true) {
  ItemDetails details{.title = title};
  details.available = available;
  return {.action = Action::kDescribeItem, .item = id, .details = std::make_shared<ItemDetails>(std::move(details))};
}

TEST(TitleSearch, PutsWholeWordsFirstAndDormantItemsLastAndTellsOfMore) {
  TestEngine engine;
  engine.stream({item_titled("soil", "Potting Soil"), item_titled("pot", "Clay Pot"), item_titled("spot", "Spot"),
                 item_titled("potato", "Potato"), item_titled("old", "Old Pot", false),
                 item_titled("gone", "Gone Pot", false)});
  engine.stream(events_from("u soil view 5; - gone delete_item 6"));
  const auto search = [&engine](std::size_t most) { return engine->reader().find_items("POT", most); };
  EXPECT_THAT(search(4).ids, ::testing::ElementsAre("pot", "soil", "potato", "old"));
  EXPECT_FALSE(search(4).has_more);
  EXPECT_THAT(search(3).ids, ::testing::ElementsAre("pot", "soil", "potato"));
  EXPECT_TRUE(search(3).has_more);
  EXPECT_TRUE(search(1).has_more);
  EXPECT_THAT(engine->reader().find_items("?", 4).ids, ::testing::IsEmpty());
}

TEST(TitleSearch, FindsWhatAScanOfAllTitlesFindsThroughChangesAndRestarts) {
  const std::vector<std::string> words = {"bean", "beans", "bear", "b12", "coffee", "coffeehouseblend", "cup"};
  Random random{7};
  const auto any_word = [&] { return words[random.below(words.size())]; };
  const auto any_prefix = [&] { return " " + any_word().substr(0, 1 + random.below(8)); };
  TestEngine engine;
  std::map<std::string, std::string> titles;
  for (int step = 1; step <= 120; ++step) {
    const std::string id = std::to_string(random.below(25));
    titles[id] = " " + any_word();
    titles[id] += " " + any_word();
    engine.apply({item_titled(id, titles[id], random.below(2) == 0)});
    if (step % 40 == 0) engine.reopen();

    const std::string first = any_prefix(), second = any_prefix();
    std::vector<std::string> expected;
    for (const auto& [item, title] : titles) {
      if (title.find(first) != std::string::npos && title.find(second) != std::string::npos) expected.push_back(item);
    }
    ASSERT_THAT(engine->reader().find_items(first + second, 25).ids, ::testing::UnorderedElementsAreArray(expected))
        << first << second;
  }
}

}  // namespace
}  // namespace freshet::testing
