#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/base/random.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

// Users u0 to u199, who rate six teas if their number is even and else six bikes, from 1 to 5 but mostly well. It ends
// at 1200 minutes.
std::vector<Event> teas_and_bikes() {
  Random random{2};
  std::vector<Event> events;
  while (events.size() < 1200) {
    const std::size_t user = events.size() / 6;
    events.push_back({.user = fmt::format("u{}", user),
                      .item = fmt::format("{}{}", user % 2 == 0 ? "tea" : "bike", random.below(random.below(30) + 1)),
                      .rating = std::array{100, 300, 400, 400, 500, 500}[random.below(6)],
                      .time = static_cast<Time>(events.size() + 1) * kMinute});
  }
  return events;
}

std::vector<std::string> ids_now(TestEngine& engine, const ListKey& key, const ListFilter& filter = {}) {
  std::vector<std::string> ids;
  for (const ListEntry& entry : engine->reader().list(key, filter).entries) ids.emplace_back(entry.id);
  return ids;
}

const ListKey kTrendingKey{ListKind::kTrending, "all"};

class EveryModelOnRatings : public ::testing::TestWithParam<const char*> {
 protected:
  EveryModelOnRatings() { engine.apply(teas_and_bikes()); }

  TestEngine engine{SettingValues{{"recommend.model", GetParam()}}};
};

INSTANTIATE_TEST_SUITE_P(Models, EveryModelOnRatings,
                         ::testing::Values("blend", "item_knn", "user_knn", "ncf", "trending"));

TEST_P(EveryModelOnRatings, ListsNoItemFirstThatAllRatedAtTheBottom) {
  for (int user = 0; user < 100; ++user) engine.apply(events_from(fmt::format("u{} dud 1 {}", user, 72'001 + user)));
  EXPECT_NE(ids_now(engine, kTrendingKey).at(0), "dud");
  for (int user = 100; user < 200; ++user)
    EXPECT_NE(ids_now(engine, {ListKind::kRecommendations, fmt::format("u{}", user)}).at(0), "dud");
}

TEST_P(EveryModelOnRatings, IsNotSteeredByAFloodOfIdsWithOneEvent) {
  for (int id = 0; id < 300; ++id) engine.apply(events_from(fmt::format("cookie{} junk view {}", id, 72'001 + id)));
  for (int user = 0; user < 200; ++user)
    EXPECT_THAT(ids_now(engine, {ListKind::kRecommendations, fmt::format("u{}", user)}), Not(Contains("junk")));
}

TEST_P(EveryModelOnRatings, KeepsItsListsThroughOneEventAfterAYear) {
  const std::vector<std::string> before = ids_now(engine, {ListKind::kRecommendations, "u199"});
  engine.apply(events_from("late tea0 view 31536000"));
  EXPECT_THAT(ids_now(engine, {ListKind::kRecommendations, "u199"}), ::testing::UnorderedElementsAreArray(before));
}

TEST_P(EveryModelOnRatings, StartsALongerListWithTheShorterOne) {
  for (int item = 0; item < 400; ++item)
    engine.apply(events_from(fmt::format("u{} rare{} {} {}", item % 150, item, 1 + item % 5, 72'001 + item / 50)));
  for (const ListKey& key :
       {kTrendingKey, ListKey{ListKind::kRecommendations, "u7"}, ListKey{ListKind::kEmbeddingNeighbors, "tea0"}}) {
    const std::vector<std::string> all = ids_now(engine, key, {.k = 500});
    ASSERT_GT(all.size(), 40U);
    for (const std::size_t k : {1, 10, 33, 230, 300})
      EXPECT_EQ(ids_now(engine, key, {.k = k}), std::vector(all.begin(), all.begin() + std::min(k, all.size()))) << k;
  }
}

TEST(Ratings, GoodOnesOutweighNewerPoorOnes) {
  for (const char* model : {"blend", "item_knn"}) {
    TestEngine engine(SettingValues{{"recommend.model", model}, {"recommend.k", "5"}});
    engine.apply(teas_and_bikes());
    engine.stream(events_from(
        "me tea0 5 72001; me tea1 5 72002; me tea2 5 72003; me bike0 2 72004; me bike1 2 72005; me bike2 2 72006"));
    EXPECT_THAT(engine.recommended("me"), ::testing::AllOf(::testing::SizeIs(5), Each(StartsWith("tea")))) << model;
  }
}

TEST(Ratings, AStrayCountsAsTenAndIsStoredAsGiven) {
  TestEngine stray, ten;
  for (const auto& [engine, line] : {std::pair{&stray, "odd tea0 100 72001"}, {&ten, "odd tea0 10 72001"}}) {
    engine->apply(teas_and_bikes());
    engine->stream(events_from(line));
  }
  EXPECT_TRUE(stray.output.transcript == ten.output.transcript);
  stray.reopen({{"neighbors.k", "5"}});
  EXPECT_EQ(stray->reader().history("odd", 1).at(0).value, 100);
}

TEST(EventTime, OnlyInteractionsMoveTheWindow) {
  TestEngine engine({{"window", "1h"}, {"weights.like", "0"}});
  engine.stream(events_from(
      "u x view 1; - y hide 9000; v - delete_user 9000; w x delete 9000; - z delete_item 9000; v x like 9000"));
  EXPECT_EQ(engine->stats().cells, 1U);
}

TEST(EventTime, AFastClockEndsNoCellAndCountsAsOneVote) {
  TestEngine engine({{"window", "30m"}, {"trending.half_life", "10m"}});
  engine.stream(events_from("a x view 1000; b x view 1000"));
  engine.stream({{.user = "fast", .item = "y", .time = 1001 * kSecond + 59 * kMinute, .arrived = 1001 * kSecond}});
  engine.reopen();
  engine.stream(events_from("c z view 1001"));
  EXPECT_EQ(engine->stats().cells, 4U);
  EXPECT_THAT(engine.published(ListKind::kTrending, "all"), ElementsAre("x", "y", "z"));
  EXPECT_EQ(engine->stats().too_old, 0U);

  engine.stream(events_from("d z view 4541; e z view 1002"));
  EXPECT_NEAR(engine->reader().list(kTrendingKey).entries.at(0).score, 1, 1e-4);
  EXPECT_THAT(engine.published(ListKind::kTrending, "all"), ::testing::UnorderedElementsAre("y", "z"));
  EXPECT_EQ(engine->stats().too_old, 1U);
}

TEST(EventTime, ALongPauseKeepsTheOrderOfWhatTrended) {
  TestEngine engine(SettingValues{{"trending.half_life", "10m"}});
  engine.stream(events_from("a m view 1; a z view 2; b z view 3; c z view 4; b a view 5; c a view 6"));
  for (int user = 0; user < 50; ++user)
    engine.stream(events_from(fmt::format("n{} new view {}", user, 99'999'000 + user)));
  EXPECT_THAT(engine.published(ListKind::kTrending, "all"), ElementsAre("new", "z", "a", "m"));
  EXPECT_GT(engine->reader().list(kTrendingKey).entries.at(0).score, 40);

  // Taking back a vote that dwarfs the others leaves those as they were.
  engine.stream(events_from("n0 z view 99999100; n0 z delete 99999101"));
  EXPECT_THAT(engine.published(ListKind::kTrending, "all"), ElementsAre("new", "z", "a", "m"));
}

TEST(EventTime, AMassExpiryTakesManySteps) {
  TestEngine engine({{"window", "1h"}, {"ncf.model", "off"}});
  std::vector<Event> events(20'000);
  for (std::size_t at = 0; at < events.size(); ++at)
    events[at] = {.user = std::to_string(at / 4), .item = std::to_string(at % 50), .time = 0};
  engine.apply(events);
  engine.apply(events_from("4999 x view 9000"));
  EXPECT_EQ(engine->reader().history("4999", 9).size(), 1U);
  while (!engine->settled()) {
    engine->begin_sweep();
    for (std::uint64_t cells = engine->stats().cells; engine->sweep_step(engine.output); cells = engine->stats().cells)
      ASSERT_LT(cells - engine->stats().cells, 2000U);
  }
  EXPECT_EQ(engine->stats().cells, 1U);
  EXPECT_THAT(engine.output.lists[ListKind::kRecommendations], IsEmpty());
}

TEST(Reasons, NameNoItemThatTheUserNoLongerHas) {
  for (const char* ending : {"- a delete_item 20", "- a delete_item 3", "v other view 103"}) {
    TestEngine engine({{"window", "100s"}, {"publish.kinds", "recommendations"}});
    engine.stream(
        events_from("u a view 2; v a view 9; v b view 9; v x view 9; w a view 9; w b view 9; w x view 9; u b view 10"));
    const auto last_list = [&engine] {
      const std::string& all = engine.output.transcript;
      const std::size_t start = all.rfind(R"("id":"u")");
      return all.substr(start, all.find('\n', start) - start);
    };
    const auto names_a = ::testing::ContainsRegex(R"("because":\[[^]]*"a")");
    ASSERT_THAT(last_list(), names_a);
    engine.stream(events_from(ending));
    EXPECT_THAT(last_list(), Not(names_a)) << ending;
  }
}

}  // namespace

}  // namespace freshet::testing
