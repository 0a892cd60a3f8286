#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/base/random.h"
#include "tests/support/test_items.h"

namespace freshet::testing {
namespace {

struct CountingSink final : ListSink {
  void publish(std::span<const List> lists) override { count += lists.size(); }
  std::size_t count = 0;
};

ItemDetails story_in(int section, double published = 0) {
  return {.attributes = {{"section", AttributeValue::text("s" + std::to_string(section))},
                         {"published", AttributeValue::number(published)}}};
}

// Each reader has read two of the eight stories of one section.
void fill_with_readers(TestEngine& engine, int readers, int sections) {
  std::vector<Event> events;
  events.reserve(8 * sections + 2 * readers);
  for (int story = 0; story < 8 * sections; ++story)
    events.push_back(item_event(std::to_string(story), story_in(story % sections)));
  for (int read = 0; read < 2 * readers; ++read) {
    const int reader = read / 2;
    events.push_back({.user = "u" + std::to_string(reader),
                      .item = std::to_string(reader % sections + sections * ((reader / sections + read % 2) % 8)),
                      .time = read * kSecond});
  }
  engine.apply(events);
  engine->republish_all();
  engine->settle(engine.output);
}

std::size_t lists_published_for(TestEngine& engine, const Event& event) {
  CountingSink sink;
  engine->apply({{event}, 1}, sink);
  engine->settle(sink);
  return sink.count;
}

TEST(Placement, ANewItemReachesThePublishedListsThatShouldHoldItThroughARestart) {
  constexpr int kReaders = 700;
  TestEngine engine({{"ncf.model", "off"}, {"recommend.sources", "content,trending"}});
  fill_with_readers(engine, kReaders, 10);
  engine.apply({item_event("new", story_in(3))});
  engine.reopen();
  engine->settle(engine.output);
  std::size_t holders = 0;
  for (int reader = 0; reader < kReaders; ++reader) {
    const std::string user = "u" + std::to_string(reader);
    const auto wanted = std::ranges::count(answered_ids(engine, {.user = user}), "new");
    EXPECT_EQ(std::ranges::count(engine.recommended(user), "new"), wanted) << user;
    holders += wanted;
  }
  EXPECT_GT(holders, 0U);
}

TEST(Placement, AnItemEventThatChangesNothingPublishesNothing) {
  TestEngine engine({{"scenarios.default.filter", "published >= 0"}, {"scenarios.similar.publish", "true"}});
  fill_with_readers(engine, 40, 2);
  EXPECT_EQ(lists_published_for(engine, item_event("3", story_in(1))), 0U);
  EXPECT_GT(lists_published_for(engine, item_event("3", story_in(1, -1))), 0U);
}

TEST(Placement, PublishedListsFollowTheWallClock) {
  constexpr int kReaders = 20, kStories = 8;
  TestEngine engine(SettingValues{{"scenarios.default.filter", "published <= now AND published > now - 5m"}});
  Random random{1};
  Time now = 20'000 * kDay;
  engine->set_wall_clock(now);
  fill_with_readers(engine, kReaders, 2);
  for (int story = 0; story < kStories; ++story)
    engine.stream({item_event("new" + std::to_string(story), story_in(0, 20'000 * 86'400.0 + random.below(600)))});
  std::size_t entries = 0;
  for (int minute = 0; minute < 16; ++minute) {
    if (minute == 7) engine.reopen();
    engine->set_wall_clock(now += kMinute);
    EXPECT_FALSE(engine->settled());
    for (engine->begin_sweep(); engine->sweep_step(engine.output);) {
    }
    for (int reader = 0; reader < kReaders; ++reader) {
      const std::string user = "u" + std::to_string(reader);
      EXPECT_THAT(engine.recommended(user), ::testing::UnorderedElementsAreArray(answered_ids(engine, {.user = user})));
      entries += engine.recommended(user).size();
    }
  }
  EXPECT_GT(entries, 0U);
}

}  // namespace
}  // namespace freshet::testing
