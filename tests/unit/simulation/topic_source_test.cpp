#include "app/service/topic_source.h"

#include <gmock/gmock.h>

#include <numeric>

#include "connectors/formats/event_json.h"
#include "engine/base/errors.h"
#include "tests/support/fake_registry.h"
#include "tests/support/process.h"
#include "tests/unit/simulation/fake_kafka.h"

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class MergedPartitions : public ::testing::Test {
 protected:
  void append(int partition, Time seconds, Action action = Action::kInteract) {
    topics.append({"in", partition},
                  {"", encode_event({.action = action, .user = "ann", .item = "cup", .time = seconds * kSecond})});
  }
  void start() { source.emplace(broker, fate, find_input_start(broker, {"in"}, metadata, {}), settings); }

  // The seconds of the events that so many reads give. The clock stands still meanwhile.
  std::vector<Time> read(int reads = 200) {
    std::vector<Time> seconds;
    for (Batch batch; reads > 0; --reads) {
      source->read(batch, 7);
      for (const Event& event : batch.events) seconds.push_back(event.time.value_or(0) / kSecond);
    }
    return seconds;
  }

  Fate fate{1};
  FakeTopics topics;
  FakeBroker broker{topics, fate, PlantedFault::kNone};
  Settings settings;
  CheckpointMetadata metadata;
  std::optional<TopicSource> source;
};

TEST_F(MergedPartitions, ABacklogComesInTimeOrderAndOnceAcrossARestart) {
  std::vector<Time> all(300);
  std::iota(all.begin(), all.end(), 1);
  for (const Time seconds : all) append(seconds % 50 == 0 ? 2 : static_cast<int>(fate.below(2)), seconds);
  start();
  std::vector<Time> seconds = read(20);
  ASSERT_THAT(seconds.size(), ::testing::AllOf(::testing::Gt(0), ::testing::Lt(300)));
  EXPECT_FALSE(source->caught_up());
  EXPECT_EQ(source->lag(), 300 - seconds.size());

  source->progress().save(metadata);
  start();
  std::ranges::copy(read(), std::back_inserter(seconds));
  EXPECT_EQ(seconds, all);
  EXPECT_TRUE(source->caught_up() && source->drained());
}

TEST_F(MergedPartitions, SoDoesOneThatBuildsUpLater) {
  start();
  for (Time seconds = 1; seconds <= 2000; ++seconds) append(static_cast<int>(fate.below(2)), seconds);
  std::vector<Time> seconds = read(2000);
  ASSERT_EQ(seconds.size(), 2000);
  EXPECT_TRUE(std::is_sorted(seconds.begin(), seconds.begin() + 1000));
}

TEST_F(MergedPartitions, ABacklogBeginsWithAFullRoundUnreadAndLastsWhileReadsAreFull) {
  std::size_t last_rounds = 0;
  for (std::size_t burst = 15; burst < 55; ++burst) {
    for (std::size_t left = burst; left > 0; --left) append(0, 1);
    source.reset();
    start();
    bool had_backlog = false;
    for (std::size_t left = burst; left > 0; had_backlog = source->has_backlog()) {
      const std::size_t records = read(1).size();
      left -= records;
      const bool goes_on = had_backlog && records == 7 && left > 0;
      EXPECT_EQ(source->has_backlog(), goes_on || (records > 0 && left >= 7)) << left;
      last_rounds += static_cast<std::size_t>(goes_on && left < 7);
    }
    source->progress().save(metadata);
  }
  EXPECT_GT(last_rounds, 0U);
}

TEST_F(MergedPartitions, APartitionThatLagsIsAwaitedButNotForEver) {
  append(0, 2);
  append(1, 1);
  topics.leaderless = {{"in", 1}};
  start();
  EXPECT_THAT(read(), IsEmpty());
  fate.now += 5 * kSecond;
  EXPECT_THAT(read(), ElementsAre(2));
  EXPECT_FALSE(source->caught_up());
  topics.leaderless.clear();
  EXPECT_THAT(read(), ElementsAre(1));
}

TEST_F(MergedPartitions, APartitionWithNothingToReadDelaysNoOther) {
  topics.leaderless = {{"in", 1}};
  start();
  ++topics.logs[{"in", 1}].end;  // A transaction's marker.
  append(0, 1);
  EXPECT_THAT(read(), ElementsAre(1));
}

TEST_F(MergedPartitions, ASilentSchemaRegistryHoldsTheInputButNotTheThread) {
  FakeRegistry registry;
  registry.answer("/schemas/ids/1", FakeRegistry::kSilence, "");
  settings.input.registry.url = registry.url();
  topics.append({"in", 0}, {"", std::string("\0\0\0\0\1", 5) + R"({"user":"ann","item":"cup","time":1})"});
  start();
  EXPECT_THAT(read(), IsEmpty());
  EXPECT_TRUE(source->expects_schema()) << "the read waited until the fetch had failed";
  EXPECT_EQ(source->waiting_for(), "");

  ASSERT_TRUE(eventually([&] { return read(1).empty() && !source->waiting_for().empty(); }));
  registry.answer("/schemas/ids/1", 200, schema_reply("{}", R"(,"schemaType":"JSON")"));
  EXPECT_TRUE(eventually([&] { return read(1) == std::vector<Time>{1}; }));
  EXPECT_EQ(source->waiting_for(), "");
}

class RecreatedInput : public MergedPartitions {
 protected:
  void SetUp() override {
    for (const Time seconds : {1, 2, 3}) append(0, seconds);
    start();
    ASSERT_EQ(read().size(), 3);
  }
  // With records of other sizes, and more of them.
  void recreate() {
    topics.logs[{"in", 0}] = {};
    for (const Time seconds : {11, 12, 13, 14, 15}) append(0, seconds, Action::kDeleteCell);
  }
  void run_for(Time span) {
    for (const Time end = fate.now + span; fate.now < end; fate.now += kSecond) read(20);
  }
  void expect_refusal_at_next_start() {
    source->progress().save(metadata);
    EXPECT_THAT([this] { start(); }, ::testing::ThrowsMessage<FatalError>(::testing::HasSubstr("--accept-new-input")));
  }
};

TEST_F(RecreatedInput, IsNoticedAsSoonAsAPauseEnds) {
  fate.now += 3 * kSecond;
  recreate();
  read();
  EXPECT_TRUE(source->failure());
  expect_refusal_at_next_start();
}

TEST_F(RecreatedInput, IsNoticedWithinAMinuteWithoutAPause) {
  run_for(130 * kSecond);
  EXPECT_FALSE(source->failure());
  EXPECT_EQ(source->progress().positions.at({"in", 0}).anchor.offset, 2);
  recreate();
  run_for(62 * kSecond);
  EXPECT_TRUE(source->failure());
  expect_refusal_at_next_start();
}

TEST_F(RecreatedInput, IsNoticedAtTheNextStartThoughTheLastRecordWasItsOwn) {
  recreate();
  EXPECT_THAT(read(), ElementsAre(14, 15));
  expect_refusal_at_next_start();
}

TEST_F(RecreatedInput, IsNotSuspectedWhereRecordsWereCompactedAway) {
  topics.compact("in");
  fate.now += 3 * kSecond;
  append(0, 4);
  EXPECT_THAT(read(), ElementsAre(4));
  EXPECT_FALSE(source->failure());
}

TEST_F(MergedPartitions, ARecordThatTeachesNothingHoldsNoPartitionBack) {
  append(0, 1000, Action::kDeleteCell);
  topics.append({"in", 0}, {"", "not an event"});
  for (const Time seconds : {1, 2, 3, 4}) append(static_cast<int>(seconds % 2), seconds);
  start();
  EXPECT_THAT(read(), ElementsAre(1000, 1, 2, 3, 4));
  EXPECT_EQ(source->rejects().total, 1);
}

}  // namespace
}  // namespace freshet::testing
