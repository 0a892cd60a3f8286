#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/base/errors.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const SettingValues kPlainFormulas = {{"neighbors.min_support", "1"}, {"neighbors.shrink", "0"}};

std::size_t stored_bytes(const MemoryStore& store) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : store.committed) bytes += key.size() + value.size();
  return bytes;
}

TEST(Lifecycle, TiesGoToTheGreaterSupportThenTheSmallerId) {
  TestEngine engine({{"neighbors.similarity", "msd"}, {"neighbors.min_support", "1"}, {"neighbors.shrink", "0"}});
  engine.stream(events_from("u x 3; u r 3; u q 3; u p 3; v x 1; v r 1"));
  EXPECT_THAT(engine.published(ListKind::kItemNeighbors, "x"), ElementsAre("r", "p", "q"));
}

TEST(Lifecycle, AnExpiredPurchaseFallsBackToALaterView) {
  TestEngine engine({{"window", "100s"}, {"recommend.k", "1"}});
  engine.stream(events_from("u x purchase 10; u x view 60"));
  EXPECT_EQ(engine->reader().history("u", 1).at(0).value, 5);
  engine.stream(events_from("v y view 111"));
  EXPECT_EQ(engine->reader().history("u", 1).at(0).value, 1);
  engine.stream(events_from("v y view 160"));
  EXPECT_EQ(engine->reader().history("u", 1).size(), 1U);
  engine.stream(events_from("v y view 161"));
  EXPECT_THAT(engine->reader().history("u", 1), IsEmpty());
}

TEST(Lifecycle, AnEventWithoutATimeComesAfterTheDeletesBeforeIt) {
  for (const std::string deletion : {"u x delete 70", "- x delete_item 70"}) {
    TestEngine engine;
    std::vector<Event> events = events_from("u x cart 10; " + deletion + "; u x view");
    events.back().time.reset();
    engine.stream(events);
    EXPECT_EQ(engine->reader().history("u", 1).at(0).value, 1);
  }
}

TEST(Lifecycle, ADuplicateChangesNothingButTheCountOfRecords) {
  TestEngine engine;
  const std::vector<Event> events = events_from("u x 4 10; u y view 11; v x view 12");
  engine.stream(events);
  const std::vector<UserItem> pair = {{"v", "y"}};
  const Prediction before = engine->reader().predict(pair).at(0);
  engine->checkpoint();
  const std::string ranker = engine.store.committed.at("q");
  engine.stream(events);
  engine->checkpoint();
  EXPECT_EQ(engine->reader().predict(pair).at(0).score, before.score);
  EXPECT_EQ(engine.store.committed.at("q"), ranker);
  EXPECT_EQ(engine->stats().seq, 6U);
}

TEST(Lifecycle, AnErasedUserLeavesNoNameInTheStateAndStaysBlocked) {
  TestEngine engine({{"publish.kinds", "recommendations,user_neighbors"}, {"neighbors.min_support", "1"}});
  engine.stream(events_from("other x view 1; other y view 1; private-name x view 2; private-name z delete 2"));
  ASSERT_THAT(engine.recommended("private-name"), ElementsAre("y"));
  engine.reopen();
  engine.stream(events_from("private-name - delete_user 5"));
  engine.reopen();
  engine.stream(events_from("private-name y view 3600"));
  engine->checkpoint();
  for (const auto& [key, value] : engine.store.committed)
    EXPECT_EQ((key + value).find("private-name"), std::string::npos) << key[0];
  EXPECT_THAT(engine.recommended("private-name"), IsEmpty());
  EXPECT_THAT(engine.output.lists[ListKind::kUserNeighbors], IsEmpty());
  EXPECT_EQ(engine->unpurged_erasures(), 1U);
  engine.stream(events_from("private-name y view 3605"));
  EXPECT_THAT(engine.recommended("private-name"), ElementsAre("x"));
}

std::string crowd_on(const std::string& item, int seconds) {
  std::string lines;
  for (int user = 0; user < 40; ++user)
    lines += "u" + std::to_string(user) + " " + item + " view " + std::to_string(seconds) + ";";
  return lines;
}

TEST(Lifecycle, AnErasedUserWhoReturnsInTheSameRoundHasLostTheOldEmbedding) {
  TestEngine engine;
  engine.stream(events_from(crowd_on("x", 1) + "v y view 1; v z view 1"));
  const std::vector<UserItem> pair = {{"v", "x"}};
  ASSERT_TRUE(engine->reader().predict(pair).at(0).score);
  engine.apply(events_from("v - delete_user 2; v y dislike 9000"));
  EXPECT_FALSE(engine->reader().predict(pair).at(0).score);
}

TEST(Lifecycle, BlockedEventsTeachTheRankerNothing) {
  TestEngine engine;
  engine.stream(events_from(crowd_on("x", 1) + "v y view 1; gone - delete_user 5; u1 y delete 5"));
  engine->checkpoint();
  const std::string ranker = engine.store.committed.at("q");
  engine.stream(events_from("gone x view 2; u1 y view 2"));
  engine->checkpoint();
  EXPECT_EQ(engine.store.committed.at("q"), ranker);
}

TEST(Lifecycle, OneDeletedItemDoesNotRepublishAllItsUsersAtOnce) {
  TestEngine engine(SettingValues{{"publish.kinds", "recommendations"}});
  engine.stream(events_from("v z view 1;" + crowd_on("x", 1) + crowd_on("y", 1)));
  engine.output.transcript.clear();
  engine.apply(events_from("- x delete_item 2"));
  EXPECT_LE(std::ranges::count(engine.output.transcript, '\n'), 2);
}

TEST(Lifecycle, ARebuildTombstonesTheUsersThatItRemoves) {
  TestEngine engine({{"publish.kinds", "recommendations,user_neighbors"}, {"neighbors.min_support", "1"}},
                    {.allow_discard = true});
  engine.stream(events_from("v z view 9000;" + crowd_on("x", 1)));
  ASSERT_GE(engine.output.lists[ListKind::kRecommendations].size(), 40U);
  engine.reopen({{"window", "1m"}});
  engine->settle(engine.output);
  EXPECT_THAT(engine.output.lists[ListKind::kRecommendations], IsEmpty());
  EXPECT_THAT(engine.output.lists[ListKind::kUserNeighbors], IsEmpty());
}

TEST(Lifecycle, AMassExpiryIsWorkedOffInPartsAndStaysExact) {
  TestEngine engine({{"window", "1h"},
                     {"publish.kinds", "item_neighbors,user_neighbors"},
                     {"ncf.model", "off"},
                     {"neighbors.max_history", "20"}});
  std::vector<Event> events(120'000);
  for (std::size_t at = 0; at < events.size(); ++at) {
    events[at] = {
        .user = std::to_string(at / 6), .item = std::to_string(at * 7 % 3001), .time = at % 60 < 3 ? kHour : 0};
  }
  engine.apply(events);
  engine.stream(events_from("late x view 3700"));
  EXPECT_EQ(engine->stats().cells, 6001U);
  EXPECT_THAT(engine->verify(), IsEmpty());
}

TEST(Lifecycle, ExpiryFreesTheStore) {
  // Weights of a fixed size stay, and would outweigh so few cells.
  TestEngine engine({{"window", "1h"}, {"recommend.k", "3"}, {"sequence.hidden", "0"}});
  std::string lines;
  for (int cell = 0; cell < 3000; ++cell)
    lines += "u" + std::to_string(cell / 3) + " i" + std::to_string(cell % 20) + " view 1;";
  engine.apply(events_from(lines));
  engine->checkpoint();
  const std::size_t full = stored_bytes(engine.store);
  engine.stream(events_from("late i0 view 9000"));
  engine->checkpoint();
  EXPECT_EQ(engine->stats().cells, 1U);
  EXPECT_LT(engine.store.committed.size(), 60U);
  EXPECT_LT(stored_bytes(engine.store), full / 4);
}

TEST(Lifecycle, DeletesOfItemsThatNeverExistedTakeOnlyDiskUntilTheWindowPassesThem) {
  TestEngine engine({{"window", "1h"}}, {.memory_bytes = 2 * kMiB});
  for (int id = 0; id < 10'000; id += 2) {
    const std::string name = std::to_string(id);
    engine.apply(
        events_from(fmt::format("u{0} i{1} delete 10; - j{1} delete_item 10; v{1} - delete_user 10", id % 50, name)));
  }
  engine.reopen({{"neighbors.k", "5"}});
  engine.stream(events_from("u0 i0 view 9; u0 j0 view 9; v0 x view 9; u2 i0 view 9"));
  EXPECT_EQ(engine->stats().cells, 1U);
  engine.stream(events_from("late x view 9000"));
  engine->checkpoint();
  EXPECT_LT(engine.store.committed.size(), 50U);
}

TEST(Lifecycle, AnOldItemsDescriptionWaitsOnDiskForItsNextEvent) {
  TestEngine engine({{"window", "1h"}}, {.memory_bytes = 2 * kMiB});
  for (int id = 0; id < 10'000; ++id) {
    const ItemDetails details{.title = "Story " + std::to_string(id), .available = id != 7};
    engine.apply({{.user = "u", .item = std::to_string(id), .time = id * kHour},
                  {.action = Action::kDescribeItem,
                   .item = std::to_string(id),
                   .details = std::make_shared<ItemDetails>(details)}});
  }
  EXPECT_EQ(engine->reader().item("5").value_or(ItemInfo()).title, "Story 5");
  engine.output.lists.clear();
  engine->republish_all();
  engine.stream(events_from("v 5 view; v 7 view"));
  EXPECT_EQ(engine->reader().item("5").value_or(ItemInfo()).title, "Story 5");
  EXPECT_TRUE(engine.output.lists[ListKind::kUnavailable].contains("7"));
  EXPECT_THAT(engine.published(ListKind::kTrending, "all"), ::testing::UnorderedElementsAre("5", "9998", "9999"));
}

TEST(Lifecycle, AnUnavailableItemHasItsKeyAndKeepsItsOwnList) {
  TestEngine engine(kPlainFormulas);
  engine.stream(events_from("u x view; u y view; v x view"));
  engine.apply(events_from("- y hide"));
  EXPECT_TRUE(engine.output.lists[ListKind::kUnavailable].contains("y"));
  EXPECT_THAT(engine.published(ListKind::kItemNeighbors, "x"), IsEmpty());
  EXPECT_THAT(engine.published(ListKind::kItemNeighbors, "y"), ElementsAre("x"));
  EXPECT_THAT(engine.recommended("v"), IsEmpty());
  engine.stream(events_from("- y show"));
  EXPECT_THAT(engine.output.lists[ListKind::kUnavailable], IsEmpty());
  EXPECT_THAT(engine.published(ListKind::kItemNeighbors, "x"), ElementsAre("y"));
}

TEST(Lifecycle, SettingsThatDiscardEventsNeedLeave) {
  TestEngine engine(kPlainFormulas);
  engine.stream(events_from("u x view 1; u y like 500; u z cart 500"));
  for (const SettingValues& change : {SettingValues{{"window", "1m"}}, {{"window", "none"}, {"weights.like", "0"}}}) {
    EXPECT_THAT([&] { engine.reopen(change); }, ::testing::ThrowsMessage<UsageError>(HasSubstr("--allow-discard")));
  }
  engine.options.allow_discard = true;
  engine.reopen({{"window", "1m"}, {"weights.cart", "7"}});
  ASSERT_EQ(engine->reader().history("u", 9).size(), 1U);
  EXPECT_EQ(engine->reader().history("u", 9)[0].value, 7);
  EXPECT_THAT(engine->verify(), IsEmpty());
}

TEST(Lifecycle, SettingsThatNeedLostEventsPointToARewind) {
  std::string said;
  TestEngine engine({{"window", "1d"}, {"weights.like", "0"}},
                    {.notice = [&](const std::string& message) { said += message; }});
  engine.stream(events_from("u x view 1"));
  engine.reopen({{"window", "2d"}, {"weights.like", "1"}});
  EXPECT_THAT(
      said, ::testing::AllOf(HasSubstr("run --rewind"), HasSubstr("window from 1d to 2d"), HasSubstr("weights.like")));
}

TEST(Lifecycle, VerifyFindsARowThatWasTamperedWith) {
  TestEngine engine(kPlainFormulas);
  engine.stream(events_from("u x view; u y view"));
  engine->checkpoint();
  engine.store.committed.erase(engine.store.committed.lower_bound("N"));
  engine.reopen();
  EXPECT_THAT(engine->verify(), ElementsAre("item_neighbors:x differs"));
}

TEST(Lifecycle, ABudgetTooSmallForTheCatalogueNamesTheSetting) {
  TestEngine engine({}, {.memory_bytes = 2 * kMiB});
  std::string lines;
  for (int item = 0; item < 10'000; ++item)
    lines += "u" + std::to_string(item) + " i" + std::to_string(item) + " view;";
  EXPECT_THAT([&] { engine.apply(events_from(lines)); }, ::testing::ThrowsMessage<FatalError>(HasSubstr("`memory`")));
}

}  // namespace
}  // namespace freshet::testing
