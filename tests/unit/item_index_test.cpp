#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "engine/base/posting_list.h"
#include "engine/cells/magnitude_column.h"
#include "engine/events/attribute.h"

namespace freshet::testing {
namespace {

TEST(PostingList, EqualsASetWhileItGrowsAndEmpties) {
  std::mt19937 random(1);
  PostingList list;
  std::set<ItemId> plain;
  const auto compare = [&] {
    std::vector<ItemId> items;
    for (const ItemId item : list) items.push_back(item);
    ASSERT_EQ(items, std::vector(plain.begin(), plain.end()));
    ASSERT_EQ(list.size(), plain.size());
    ASSERT_EQ(list.empty(), plain.empty());
  };
  for (int turn = 0; turn < 20'000; ++turn) {
    const ItemId item = random() % 9000;
    plain.erase(item) > 0 ? list.erase(item) : list.insert(*plain.insert(item).first);
    if (turn % 1000 == 0) compare();
  }
  EXPECT_GT(list.run_count(), 3U);
  // From the middle up, and then the rest, so that inner runs and last ones go.
  while (!plain.empty()) {
    const auto next = plain.lower_bound(3000) != plain.end() ? plain.lower_bound(3000) : std::prev(plain.end());
    list.erase(*next);
    plain.erase(next);
    if (plain.size() % 200 == 0) compare();
  }
}

TEST(MagnitudeColumn, EqualsAMapAndTakesMemoryForItsValuesAlone) {
  constexpr std::size_t kBlock = MagnitudeColumn::kBlock;
  std::mt19937 random(2);
  MagnitudeColumn column;
  std::map<ItemId, double> plain;
  for (const unsigned percent_set : {90U, 5U, 50U, 0U}) {
    for (ItemId item = 0; item < 2 * kBlock; ++item) {
      const bool is_set = random() % 100 < percent_set;
      column.set(item, is_set ? plain[item] = static_cast<double>(random() % 50) : NAN);
      if (!is_set) plain.erase(item);
    }
    std::map<ItemId, double> held;
    MagnitudeColumn::Values scratch;
    for (std::size_t block = 0; block < 3; ++block) {
      const MagnitudeColumn::Values* values = column.block(block, scratch);
      for (std::size_t place = 0; values != nullptr && place < kBlock; ++place) {
        if (!std::isnan((*values)[place])) held[static_cast<ItemId>(block * kBlock + place)] = (*values)[place];
      }
    }
    EXPECT_EQ(held, plain);
    EXPECT_EQ(column.size(), plain.size());
    EXPECT_LT(column.bytes(), 100 + 100 * plain.size());
  }
}

TEST(AttributeValues, AreReadAsEventsReadThemUnlessTheyAreCodes) {
  for (const auto& [text, number] : std::map<std::string, double>{
           {"2.199,00 \u20ac", 2199}, {"$1,299.50", 1299.5}, {"9,5", 9.5}, {"15.00 EUR", 15}, {"-0.5", -0.5}})
    EXPECT_EQ(parse_attribute_number(text), number) << text;
  for (const char* text : {"25.11.2023", "2023/11/25", "Nov 25, 2023", "2023-11-25T01:00+01:00"})
    EXPECT_EQ(canonical_text(text, AttributeValue::Type::kText), "2023-11-25T00:00:00Z") << text;
  EXPECT_EQ(ordering_value("1970-01-02", AttributeValue::Type::kText), 86'400);
  for (const char* text :
       {"01067", "12E4", "+4930123", "4006381333931000001", "500 GSM", "PEN-100", "1,000", "01/02/2024"}) {
    EXPECT_EQ(ordering_value(text, AttributeValue::Type::kText), std::nullopt) << text;
    EXPECT_EQ(canonical_text(text, AttributeValue::Type::kText), text);
  }
}

}  // namespace
}  // namespace freshet::testing
