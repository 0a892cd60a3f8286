#include <gmock/gmock.h>

#include "engine/base/random.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

// What every model must do.
class EveryRecommender : public ::testing::TestWithParam<const char*> {
 protected:
  static TestEngine open(SettingValues values = {}) {
    values["recommend.model"] = GetParam();
    return TestEngine(values);
  }
};

INSTANTIATE_TEST_SUITE_P(Models, EveryRecommender,
                         ::testing::Values("blend", "item_knn", "user_knn", "ncf", "trending"));

TEST_P(EveryRecommender, FillsTheListWithUnseenItemsInFallingOrderOfScore) {
  TestEngine engine = open();
  engine.stream(
      events_from("a x view; a y view; b x view; b y view; c z view; c w dislike; d v view; u v delete; u x 4"));
  EXPECT_THAT(engine.recommended("u"), UnorderedElementsAre("y", "z", "v"));
  EXPECT_TRUE(std::ranges::is_sorted(engine.output.lists[ListKind::kRecommendations]["u"], std::greater{},
                                     &PlainNeighbor::score));
}

TEST_P(EveryRecommender, HonoursTagsExclusionsAndOffsets) {
  TestEngine engine = open();
  engine.stream(events_from("a x view; a y view; a z view; a w view; u x view"));
  for (const char* item : {"x", "y", "z"}) {
    engine.apply({{.action = Action::kDescribeItem,
                   .item = item,
                   .details = std::make_shared<ItemDetails>(ItemDetails{.tags = {{"red"}}})}});
  }
  const ListKey key{ListKind::kRecommendations, "u"};
  const List filtered = engine->reader().list(key, {.tag = "red", .exclude = {"y", "unknown"}});
  ASSERT_EQ(filtered.entries.size(), 1U);
  EXPECT_EQ(filtered.entries[0].id, "z");
  EXPECT_EQ(engine->reader().list(key, {.k = 1, .offset = 2}).entries.at(0).id,
            engine->reader().list(key).entries.at(2).id);
  EXPECT_EQ(engine->reader().recommend({.items = {"x", "y", "unknown"}}).list.entries.size(), 2U);
}

TEST_P(EveryRecommender, LetsSeenItemsReturnByTypeAndTime) {
  TestEngine engine = open({{"recommend.repeat_after.view", "0"}, {"recommend.repeat_after.buy", "1m"}});
  engine.stream(events_from(
      "a hated view 1; u viewed view 1; u bought view 1; u bought purchase 2; u liked like 2; u hated dislike 2"));
  EXPECT_THAT(engine.recommended("u"), ElementsAre("viewed"));
  engine.stream(events_from("u viewed view 62"));
  EXPECT_THAT(engine.recommended("u"), UnorderedElementsAre("viewed", "bought"));
}

TEST_P(EveryRecommender, HidesSeenItemsBeyondTheHistoryCap) {
  TestEngine engine = open(SettingValues{{"neighbors.max_history", "1"}});
  engine.stream(events_from("a z view 1; u x view 2; u y view 3"));
  EXPECT_THAT(engine.recommended("u"), ElementsAre("z"));
}

TEST(Recommendations, ItemKnnFavoursRecentItemsAndSaysWhich) {
  TestEngine engine(SettingValues{{"recommend.model", "item_knn"}});
  engine.stream(events_from(
      "a old view 1; a p view 1; b old view 1; b p view 1; c new view 1; c q view 1; d new view 1; d q view 1;"
      "u old view 2; u new view 3"));
  const List list = engine->reader().list({ListKind::kRecommendations, "u"});
  ASSERT_THAT(engine.recommended("u"), ElementsAre("q", "p"));
  EXPECT_THAT(list.entries[0].because, ElementsAre("new", "", ""));
  EXPECT_EQ(list.entries[0].reason, Reason::kSimilar);
}

TEST(Recommendations, UserKnnOffersWhatPeersChose) {
  TestEngine engine({{"recommend.model", "user_knn"}, {"recommend.k", "1"}});
  engine.stream(events_from("a hit view; b hit view; peer x view; peer y view; peer niche view; u x view; u y view"));
  EXPECT_THAT(engine.recommended("u"), ElementsAre("niche"));
}

TEST(Recommendations, ADislikeCountsAsNoInterestUntilSomethingStrongerThanAView) {
  TestEngine engine(SettingValues{{"neighbors.min_support", "1"}});
  engine.stream(events_from("a x view 1; u y view 1; u x purchase 1; u x dislike 2; u x view 3"));
  EXPECT_THAT(engine.published(ListKind::kItemNeighbors, "y"), IsEmpty());
  EXPECT_THAT(engine.recommended("u"), IsEmpty());
  EXPECT_EQ(engine->reader().item("x")->users, 1U);
  engine.stream(events_from("u x like 4"));
  EXPECT_THAT(engine.published(ListKind::kItemNeighbors, "y"), ElementsAre("x"));
}

TEST(Recommendations, TheBlendLearnsASequenceThatPopularityCannotSee) {
  TestEngine blend, trending({{"recommend.model", "trending"}, {"ncf.model", "off"}});
  Random random{3};
  std::string lines;
  for (int user = 0, time = 0; user < 300; ++user) {
    for (std::uint32_t item = random.below(100), step = 0; step < 6; ++step, item = (item * 21 + 7) % 100) {
      lines += "u" + std::to_string(user) + " i" + std::to_string(item) + " view " + std::to_string(++time) + ";";
    }
  }
  for (TestEngine* engine : {&blend, &trending}) engine->stream(events_from(lines));
  EXPECT_GT(blend->stats().hits, blend->stats().choices * 7 / 10);
  EXPECT_LT(trending->stats().hits, trending->stats().choices / 5);
}

TEST(Recommendations, IdleUsersAreRefreshedAtTwoListsAnEventAtMost) {
  TestEngine engine(SettingValues{{"publish.kinds", "recommendations"}});
  for (int user = 0; user < 30; ++user) engine.apply(events_from("u" + std::to_string(user) + " x view"));
  ASSERT_THAT(engine.recommended("u0"), IsEmpty());
  for (int event = 0; event < 30; ++event) {
    engine.output.transcript.clear();
    engine.apply(events_from("busy y" + std::to_string(event) + " view"));
    ASSERT_LE(std::ranges::count(engine.output.transcript, '\n'), 3);
  }
  EXPECT_THAT(engine.recommended("u0"), Not(IsEmpty()));
}

TEST(Recommendations, NoListShowsOnePersonsHistory) {
  TestEngine engine;
  engine.stream(events_from("ann rare view 1; ann secret view 2; bob rare view 3"));
  EXPECT_THAT(engine->reader().list({ListKind::kRecommendations, "bob"}).entries.at(0).because,
              ElementsAre("", "", ""));
  engine.stream(events_from("cy rare view 4; cy secret view 5"));
  EXPECT_THAT(engine->reader().list({ListKind::kRecommendations, "bob"}).entries.at(0).because,
              ElementsAre("rare", "", ""));
}

TEST(Recommendations, AUserWhoHasSeenAllThatIsPopularStillGetsAList) {
  TestEngine engine;
  std::string lines;
  for (int item = 0; item < 2100; ++item)
    lines += "heavy i" + std::to_string(item) + " view; b i" + std::to_string(item) + " view;";
  engine.apply(events_from("c rare view;" + lines));
  EXPECT_THAT(engine.recommended("heavy"), ElementsAre("rare"));
}

TEST(Recommendations, OneRobotTakesOverNeitherTrendingNorNeighbours) {
  TestEngine engine;
  std::string lines = "a hit view 1; b hit view 2; c hit view 3;";
  for (int event = 0; event < 3000; ++event)
    lines += "robot spam" + std::to_string(event % 2 * event) + " purchase " + std::to_string(event) + ";";
  engine.apply(events_from(lines));
  engine->settle(engine.output);
  EXPECT_EQ(engine.published(ListKind::kTrending, "all").at(0), "hit");
  EXPECT_THAT(engine.output.lists[ListKind::kItemNeighbors], IsEmpty());
  EXPECT_THAT(engine.recommended("robot"), Contains("hit"));
}

}  // namespace
}  // namespace freshet::testing
