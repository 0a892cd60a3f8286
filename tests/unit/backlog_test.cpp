#include <gtest/gtest.h>

#include "engine/base/random.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

// Counts how often each list is published, and hands it on.
class CountingSink final : public ListSink {
 public:
  explicit CountingSink(ListSink& next) : next_(next) {}

  void publish(std::span<const List> lists) override {
    for (const List& list : lists) ++times[list.kind][std::string(list.id)];
    next_.publish(lists);
  }

  std::map<ListKind, std::map<std::string, int>> times;

 private:
  ListSink& next_;
};

void apply_later(TestEngine& engine, std::span<const Event> events, std::size_t round, ListSink& sink) {
  for (std::size_t first = 0; first < events.size(); first += round) {
    const std::span<const Event> some = events.subspan(first, std::min(round, events.size() - first));
    engine->apply({{some.begin(), some.end()}, some.size()}, sink, Lists::kLater);
  }
}

// Views in the order of time, so that the ranker learns from them. Each user keeps to a part of the items.
std::vector<Event> views_in_order(std::size_t count, std::uint32_t users) {
  Random random{1};
  std::vector<Event> events;
  for (std::size_t at = 0; at < count; ++at) {
    const std::uint32_t user = random.below(users);
    events.push_back({.user = "u" + std::to_string(user),
                      .item = "i" + std::to_string(user % 4 * 10 + random.below(15)),
                      .type = "view",
                      .time = static_cast<Time>(at + 1) * kSecond});
  }
  return events;
}

std::string all_lists_of(TestEngine& engine, ListKind kind) {
  LastLists lists;
  engine->reader().for_each_list(kind, [&lists](const List& list) { lists.publish({&list, 1}); });
  return lists.transcript;
}

TEST(Backlog, MakesEachUsersListOnceAndOwesItThroughARestart) {
  TestEngine engine;
  CountingSink sink(engine.output);
  apply_later(engine, views_in_order(600, 30), 50, sink);
  EXPECT_EQ(engine.output.transcript, "");
  engine.reopen();
  engine->settle(sink);
  EXPECT_EQ(sink.times[ListKind::kRecommendations].size(), 30U);
  EXPECT_EQ(sink.times[ListKind::kTrending].size(), 1U);
  for (const auto& [user, times] : sink.times[ListKind::kRecommendations]) {
    EXPECT_EQ(times, 1) << user;
    std::vector<std::string> asked;
    for (const ListEntry& entry : engine->reader().list({ListKind::kRecommendations, user}, {}).entries)
      asked.emplace_back(entry.id);
    EXPECT_EQ(engine.recommended(user), asked) << user;
  }
}

TEST(Backlog, ReplacesAnErasedUsersListAtOnce) {
  TestEngine engine;
  engine.stream(events_from("a x view 1; a y view 2; b x view 3; b y view 4; kim x view 5"));
  ASSERT_EQ(engine.recommended("kim"), std::vector<std::string>{"y"});
  apply_later(engine, events_from("kim - delete_user 6"), 1, engine.output);
  EXPECT_TRUE(engine.recommended("kim").empty());
}

TEST(Backfill, MakesNoListAndLeavesTheNeighboursOfALiveEngine) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    const std::vector<Event> events = random_events(seed, 500, 30, 25);
    TestEngine live(SettingValues{{"ncf.model", "off"}}), backfilled(SettingValues{{"ncf.model", "off"}});
    live.apply(events);
    live->settle(live.output);
    CountingSink sink(backfilled.output);
    apply_later(backfilled, events, 37, sink);
    backfilled->settle(sink, Lists::kLater);
    sink.times.erase(ListKind::kUnavailable);
    EXPECT_TRUE(sink.times.empty());
    EXPECT_EQ(all_lists_of(backfilled, ListKind::kItemNeighbors), all_lists_of(live, ListKind::kItemNeighbors));
    EXPECT_EQ(backfilled->verify(), std::vector<std::string>());
  }
}

// The rounds are large enough for every model, and the ranker, to learn in the background.
TEST(Backfill, GivesTheSameListsOnAnyNumberOfThreads) {
  const std::vector<Event> events = views_in_order(5200, 1500);
  const auto lists_with = [&events](std::size_t threads) {
    TestEngine engine({{"sequence.factors", "16"}, {"sequence.hidden", "16"}, {"ncf.replay", "3"}}, {}, threads);
    apply_later(engine, events, events.size() / 2, engine.output);
    // The checkpoint must wait for the model that is still learning.
    engine.reopen();
    engine->settle(engine.output);
    return engine.output.transcript;
  };
  const std::string alone = lists_with(1);
  EXPECT_FALSE(alone.empty());
  EXPECT_TRUE(lists_with(3) == alone);
}

}  // namespace
}  // namespace freshet::testing
