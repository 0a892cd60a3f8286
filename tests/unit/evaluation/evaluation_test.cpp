#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "app/evaluation/findings.h"
#include "app/evaluation/histories.h"
#include "app/evaluation/shown_lists.h"
#include "connectors/files/log_source.h"
#include "engine/base/errors.h"
#include "engine/base/random.h"
#include "tests/support/scratch_dir.h"

namespace freshet::evaluation {
namespace {

using ::testing::ElementsAre;

Timeline timeline_of(const std::string& csv, std::size_t most_events = 1000, std::size_t most_bytes = kMiB) {
  const testing::ScratchDir dir;
  LogSource source({dir.write("log.csv", csv)}, {}, {}, 20'000 * kDay);
  return read_timeline(source, {}, {most_events, most_bytes});
}

std::vector<std::string> items_in(const Timeline& timeline) {
  std::vector<std::string> items;
  for (const LoggedEvent& logged : timeline.events) items.push_back(logged.event.item);
  return items;
}

// Such as "ann a 2 new": who chose what, and how many events may be known by then.
std::vector<std::string> choices_in(const Evaluation& evaluation) {
  std::vector<std::string> choices;
  for (const Question& choice : evaluation.choices) {
    choices.push_back(evaluation.users[choice.user] + " " + evaluation.items[choice.item] + " " +
                      std::to_string(choice.known) + (choice.by_new_user ? " new" : ""));
  }
  return choices;
}

TEST(Timeline, KeepsTheNewestEventsInOrderAndEveryItemEvent) {
  const std::string log =
      "user,item,type,time\nu,d,view,40\nu,a,view,10\n,x,item,5\nu,c,view,30\nu,b,view,30\nu,e,view,20\n";
  EXPECT_THAT(items_in(timeline_of(log)), ElementsAre("x", "a", "e", "c", "b", "d"));
  const Timeline newest = timeline_of(log, 2);
  EXPECT_THAT(items_in(newest), ElementsAre("x", "b", "d"));
  EXPECT_EQ(newest.left_out, 3);
  EXPECT_FALSE(newest.cut_by_memory);
  const Timeline fitting = timeline_of(log, 1000, 1400);
  EXPECT_THAT(items_in(fitting), ElementsAre("x", "d"));
  EXPECT_TRUE(fitting.cut_by_memory);
}

TEST(Evaluation, EventsOfOneTimeDoNotInformEachOther) {
  const Evaluation evaluation(timeline_of("user,item,time\nann,c,3\nann,a,1\nbob,a,2\nbob,b,2\nbob,c,3\n"), {}, {});
  EXPECT_THAT(choices_in(evaluation), ElementsAre("bob a 1 new", "bob b 1 new", "ann c 3", "bob c 3"));
}

TEST(Evaluation, ALogWithoutTimesIsTakenInRowOrder) {
  const Evaluation evaluation(timeline_of("user,item\nann,b\nann,a\nbob,a\n"), {}, {});
  EXPECT_THAT(choices_in(evaluation), ElementsAre("ann b 0 new", "ann a 1", "bob a 2 new"));
}

TEST(Evaluation, OnlyInterestInAnUnseenItemIsAChoice) {
  const Evaluation evaluation(
      timeline_of("user,item,type,time\nann,a,view,1\nann,a,buy,2\nann,b,dislike,3\nann,b,view,4\n"
                  "ann,a,delete,5\nann,a,view,6\n,b,delete_item,7\nann,b,view,8\n"
                  "ann,,delete_user,9\nann,a,view,9000\n"),
      {}, {});
  EXPECT_THAT(choices_in(evaluation), ElementsAre("ann a 5", "ann b 7", "ann a 9 new"));
}

TEST(Evaluation, LeaveOneOutHidesEveryEventOfTheLastChoice) {
  const Evaluation evaluation(timeline_of("user,item,time\nann,a,1\nann,b,2\nann,b,3\nann,a,4\nbob,c,5\ncy,d,6\n"), {},
                              {.leave_one_out = true, .negatives = 99});
  EXPECT_THAT(choices_in(evaluation), ElementsAre("ann b 4"));
  EXPECT_THAT(items_in(evaluation.timeline), ElementsAre("a", "a", "c", "d"));
  EXPECT_THAT(evaluation.negatives[0],
              ::testing::UnorderedElementsAre(evaluation.items.find("c"), evaluation.items.find("d")));
}

TEST(Evaluation, AnotherVariantOfTheChosenProductIsAHitAndNoNewChoice) {
  Timeline log = timeline_of("user,item,time\nann,tee-s,1\nann,tee-m,2\n");
  for (const char* size : {"tee-s", "tee-m", "tee-l"}) {
    const ItemDetails details{.attributes = {{"variant_of", AttributeValue::text("tee")}}};
    log.catalogue.push_back(
        {.action = Action::kDescribeItem, .item = size, .details = std::make_shared<ItemDetails>(details)});
  }
  for (const bool joins : {true, false}) {
    const Evaluation evaluation(log, {}, {.joins_variants = joins});
    ASSERT_EQ(evaluation.choices.size(), joins ? 1U : 2U);
    List list;
    list.entries = {{"cap", 2}, {"tee-l", 1}};
    ShownLists shown(evaluation);
    shown.show_to(evaluation.choices[0].user, list);
    EXPECT_EQ(shown.judge(evaluation.choices[0]), joins ? 1 : kMissed);
  }
}

// Rows of user, item, type, minute, order and alias. So many others come first that none of these is in the first
// fifth.
Timeline shop_timeline(const std::vector<std::vector<std::string>>& rows) {
  std::string csv = "user,item,type,time,order,alias\n";
  for (std::size_t row = 0; row < rows.size(); ++row) csv += "other,x,dislike,1,,\n";
  for (std::vector<std::string> row : rows) {
    row[3] = std::to_string(60 * std::stoi(row[3]));
    row.resize(6);
    csv += fmt::format("{}\n", fmt::join(row, ","));
  }
  return timeline_of(csv);
}

TEST(Evaluation, ARepeatIsNeitherADuplicateNorAStepTowardsAPurchase) {
  const Timeline log = shop_timeline({{"ann", "a", "view", "1"},
                                      {"ann", "a", "view", "1"},
                                      {"ann", "a", "cart", "2"},
                                      {"ann", "a", "purchase", "3"},
                                      {"ann", "a", "cart", "100"}});
  EXPECT_THAT(choices_in(Evaluation(log, {}, {.repeats = true})), ElementsAre("ann a 5 new", "ann a 9"));
  EXPECT_THAT(choices_in(Evaluation(log, {}, {.target = Target::kRevisit})), ElementsAre("ann a 9"));
  const Evaluation of_new_items(log, {}, {});
  EXPECT_THAT(choices_in(of_new_items), ElementsAre("ann a 5 new"));
  EXPECT_EQ(of_new_items.repeat_count, 1);
}

TEST(Evaluation, ALoginBringsTheAliasesHistory) {
  const Evaluation evaluation(shop_timeline({{"", "a", "view", "1", "", "c1"},
                                             {"ann", "", "identify", "2", "", "c1"},
                                             {"ann", "a", "view", "3"},
                                             {"ann", "b", "view", "4"},
                                             {"", "a", "view", "5", "", "c1"}}),
                              {}, {});
  EXPECT_THAT(choices_in(evaluation), ElementsAre("alias:c1 a 5 new", "ann b 8", "alias:c1 a 9 new"));
}

TEST(Evaluation, ARepurchaseIsGuessedBeforeItsVisitAndNotAfterAReturn) {
  const Evaluation evaluation(shop_timeline({{"ann", "a", "purchase", "1"},
                                             {"ann", "b", "purchase", "1"},
                                             {"ann", "b", "return", "50"},
                                             {"ann", "a", "cart", "100"},
                                             {"ann", "a", "purchase", "105"},
                                             {"ann", "b", "purchase", "105"}}),
                              {}, {.target = Target::kRepurchase});
  EXPECT_THAT(choices_in(evaluation), ElementsAre("ann a 9"));
  Histories histories(evaluation);
  while (histories.position() < evaluation.timeline.events.size()) histories.advance();
  EXPECT_THAT(histories.favourites(evaluation.users.find("ann"), true, 5),
              ElementsAre(evaluation.items.find("a"), evaluation.items.find("b")));
}

TEST(Evaluation, HalfOfAnOrderIsSoughtFromBeforeItsFirstLine) {
  const Evaluation evaluation(shop_timeline({{"ann", "a", "purchase", "1", "o1"},
                                             {"ann", "z", "purchase", "1", "o2"},
                                             {"ann", "b", "purchase", "2", "o1"},
                                             {"ann", "b", "purchase", "2", "o1"},
                                             {"ann", "c", "purchase", "3", "o1"}}),
                              {}, {.target = Target::kRestOfOrder});
  ASSERT_EQ(evaluation.given_items.size(), 1);
  std::vector<Id> order = evaluation.given_items[0];
  EXPECT_EQ(order.size(), 1);
  for (const Question& choice : evaluation.choices) {
    EXPECT_EQ(choice.known, 5);
    order.push_back(choice.item);
  }
  const Names& items = evaluation.items;
  EXPECT_THAT(order, ::testing::UnorderedElementsAre(items.find("a"), items.find("b"), items.find("c")));
}

TEST(ShownLists, TiesCountAgainstTheModelAndTrendingStandsIn) {
  const Evaluation evaluation(timeline_of("user,item\nu,a\nu,b\nu,c\nu,d\n"), {}, {.k = 3});
  ShownLists shown(evaluation);
  const auto ranks = [&] {
    std::vector<Rank> all;
    for (Id item = 0; item < 4; ++item) all.push_back(shown.judge({.user = 0, .item = item}));
    return all;
  };
  shown.show({{ListKind::kTrending, "all"}, 0, {{"d", 1}}});
  shown.show({{ListKind::kRecommendations, "u"}, 0, {{"a", 2}, {"b", 2}, {"c", 1}, {"d", 1}}});
  EXPECT_THAT(ranks(), ElementsAre(1, 1, kMissed, kMissed));
  shown.show({{ListKind::kRecommendations, "u"},
              0,
              {{"a", 2}, {"b", 0, 0, Reason::kTrending}, {"c", 0, 0, Reason::kTrending}}});
  EXPECT_THAT(ranks(), ElementsAre(0, 1, 2, kMissed));
  shown.show({{ListKind::kRecommendations, "u"}});
  EXPECT_THAT(ranks(), ElementsAre(kMissed, kMissed, kMissed, 0));
}

TEST(ClusteredMean, CoversTheTruthThoughAUsersValuesAreAlike) {
  Random random{3};
  int covered = 0;
  for (int world = 0; world < 1000; ++world) {
    ClusteredMean mean(60);
    for (Id user = 0; user < 60; ++user) {
      const double luck = random.unit();
      for (std::uint32_t left = 1 + random.below(40); left > 0; --left) mean.add(user, random.unit() < luck ? 1 : 0);
    }
    const Interval interval = mean.estimate().interval.value_or(Interval());
    covered += interval.low <= 0.5 && 0.5 <= interval.high ? 1 : 0;
  }
  EXPECT_NEAR(covered, 950, 25);
}

TEST(ClusteredMean, OneUserGivesNoInterval) {
  ClusteredMean mean(2);
  for (const double value : {0, 1, 1, 0}) mean.add(1, value);
  EXPECT_EQ(mean.estimate().value, 0.5);
  EXPECT_FALSE(mean.estimate().interval);
}

TEST(Scores, RatingErrorsAreThoseOfTheGuessesOrElseOfTheMeanSoFar) {
  const Evaluation evaluation(timeline_of("user,item,rating,time\nann,a,2,1\nbob,a,4,2\ncy,a,5,3\n"), {}, {});
  const RatingScores scores = score_ratings(evaluation, {.ratings = {3.0F, std::nullopt}});
  EXPECT_DOUBLE_EQ(scores.mae.value, 1.5);
  EXPECT_DOUBLE_EQ(scores.rmse.value, std::sqrt(2.5));
  EXPECT_EQ(scores.unknown, 1);
}

TEST(Variants, AScenariosDefaultIsInForce) {
  const SettingValues values = {{"scenarios.home", ""}};
  EXPECT_TRUE(is_in_force(values, "scenarios.home.explore", "1"));
  EXPECT_FALSE(is_in_force(values, "scenarios.home.explore", "0"));
  EXPECT_TRUE(is_in_force(values, "scenarios.home.variants", "one"));
  EXPECT_FALSE(is_in_force(values, "scenarios.home.variants", "all"));
}

TEST(Variants, EachTaskVariesOnlyWhatAffectsIt) {
  const auto compared =
      parse_alternatives({"neighbors.k=5,9", "predict.k=1,2,3", "recommend.sources=ncf+new,trending"});
  ASSERT_EQ(combinations(compared, Task::kChoices).size(), 4);
  EXPECT_EQ(combinations(compared, Task::kChoices)[0].at("recommend.sources"), "ncf,new");
  EXPECT_EQ(combinations(compared, Task::kRatings).size(), 3);
  EXPECT_EQ(evaluation::Run(Task::kChoices, {{"recommend.model", "item_knn"}}, {}).settings.ncf.model, NcfModel::kOff);
  for (const char* flag :
       {"neighbors.k", "neighbors.k=", "neighbors.k=0", "neighbours.k=3", "memory=1GiB", "input.user=a"})
    EXPECT_THROW(parse_alternatives({flag}), UsageError) << flag;
}

}  // namespace
}  // namespace freshet::evaluation
