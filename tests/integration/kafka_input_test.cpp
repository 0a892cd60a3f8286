#include <csignal>
#include <thread>

#include "app/service/topic_source.h"
#include "connectors/common/clock.h"
#include "connectors/kafka/kafka_broker.h"
#include "connectors/kafka/range_source.h"
#include "tests/integration/kafka_fixture.h"

namespace freshet::testing {
namespace {

TEST(KafkaInput, TakesEveryCodecTransactionsSeveralTopicsAndAddedPartitions) {
  KafkaScene scene;
  const TestTopics& topics = scene.topics;
  const std::string second = topics.input + "-2";
  const Words both = {"--set", "kafka.input=" + topics.input + "," + second};
  topics.create(topics.input);
  Process service(scene.service(both));
  ASSERT_TRUE(service.says("waiting for the input topic " + second)) << service.err();
  topics.create(second);
  for (const char* codec : {"none", "gzip", "snappy", "lz4", "zstd"})
    topics.produce(second, scene.next_records(200), {{"compression.type", codec}});

  const std::vector<StoredRecord> aborted(50, {"ghost", R"({"user":"ghost","item":"i1"})"});
  topics.produce_in_transaction(topics.input, scene.next_records(200), true);
  topics.produce_in_transaction(topics.input, aborted, false);
  ASSERT_TRUE(scene.becomes_exact()) << service.err();
  topics.grow(topics.input, 5);
  topics.produce_in_transaction(topics.input, scene.next_records(200), true);
  EXPECT_TRUE(service.says("new partition 4"));
  EXPECT_TRUE(scene.becomes_exact());
  EXPECT_TRUE(eventually([&] { return topics.committed_by_group() == topics.size(topics.input); }))
      << "markers are no lag";
  service.stop(SIGKILL);

  topics.produce_in_transaction(topics.input, aborted, false);
  EXPECT_TRUE(scene.drains_exactly(both));
  EXPECT_EQ(scene.stored_seq(), 1400);
}

TEST(KafkaInput, BadRecordsBecomeDeadLettersAndStallNothing) {
  KafkaScene scene;
  const TestTopics& topics = scene.topics;
  topics.create(topics.input, {{"max.message.bytes", "9000000"}});
  topics.create(topics.dead_letters, {{"max.message.bytes", "1000"}});
  std::string noise;  // The broker's limit is on compressed bytes.
  for (const Event& event : scene.events) noise += static_cast<char>(std::hash<std::string>()(encode_event(event)));
  const std::vector<StoredRecord> small = {{"k", std::nullopt},
                                           {"k", std::string("\x7f\0\xff\xfe", 4)},
                                           {"k", "{\"user\":\"\xc3\x28\",\"item\":\"a\"}"},
                                           {"k", R"({"user":"ann"})", {{"trace", "7"}}}};
  topics.produce(topics.input, small);
  topics.produce(topics.input, std::vector<StoredRecord>(200, {"k", R"({"user":"ann","item":"a","type":"hover"})"}));
  const Outcome first = scene.drain();
  EXPECT_THAT(first.err, ::testing::AllOf(HasSubstr("most as unknown_type"), HasSubstr("(204 rejected)")));
  // One is too large for the topic, and one even for the client.
  topics.produce(topics.input, {{"k", noise}, {"k", std::string(5'000'000, 'x')}});
  scene.send(300);
  EXPECT_TRUE(scene.drains_exactly({"--set", "memory=128MiB"}));

  std::map<int, StoredRecord> letters;
  for (StoredRecord& letter : topics.read(topics.dead_letters))
    letters[std::stoi(letter.headers["freshet.offset"])] = letter;
  ASSERT_EQ(letters.size(), 7);
  for (int offset = 0; offset < 4; ++offset) {
    EXPECT_EQ(letters[offset].key, "k");
    EXPECT_EQ(letters[offset].value, small[offset].value);
    EXPECT_EQ(letters[offset].headers["freshet.topic"], topics.input);
  }
  EXPECT_EQ(letters[3].headers["trace"], "7");
  EXPECT_EQ(letters[3].headers["freshet.cause"], "missing_field");
  EXPECT_THAT(letters[4].headers["freshet.reason"], HasSubstr("weights.hover"));
  EXPECT_FALSE(letters[4].key || letters[4].value);
  for (const int offset : {204, 205}) EXPECT_TRUE(letters[offset].headers.contains("freshet.omitted"));
}

TEST(KafkaInput, RecordsThatAgedOutAreNeverSkippedSilently) {
  KafkaScene scene;
  scene.send(200);
  ASSERT_TRUE(scene.drains_exactly());
  scene.topics.age_out(scene.topics.input);
  ASSERT_TRUE(scene.drains_exactly()) << "all that aged out had been read";

  const auto lose_a_record = [&] {
    scene.topics.produce(scene.topics.input, {{"lost", R"({"user":"lost","item":"i1"})"}});
    scene.topics.age_out(scene.topics.input);
  };
  lose_a_record();
  const Outcome refusal = scene.drain();
  EXPECT_TRUE(is_refused(refusal, {"aged out", "--accept-gap"}));
  lose_a_record();  // The gap grows while the operator reads the message.
  scene.send(200);
  EXPECT_TRUE(scene.drains_exactly(acceptance_in(refusal)));
  EXPECT_TRUE(scene.drains_exactly());

  lose_a_record();
  EXPECT_TRUE(is_refused(scene.drain(acceptance_in(refusal)), {"aged out", "for another problem"}));
}

TEST(KafkaInput, ARecreatedOrOtherTopicNeedsTheFlag) {
  KafkaScene scene;
  scene.send(100);
  Process service(scene.service());
  ASSERT_TRUE(eventually([&] { return scene.stored_seq() == 100; })) << service.err();
  scene.topics.remove(scene.topics.input);
  EXPECT_TRUE(is_refused(service.wait(), {"was deleted"}));
  // Longer than the old one, so that the offsets alone do not tell.
  scene.send(600);
  const Outcome recreated = scene.drain();
  EXPECT_TRUE(is_refused(recreated, {"recreated", "--accept-new-input"}));
  EXPECT_TRUE(scene.drains_exactly(acceptance_in(recreated)));

  scene.topics.input += "-other";
  scene.send(100);
  const Outcome other = scene.drain(acceptance_in(recreated));
  EXPECT_TRUE(is_refused(other, {"kafka.input does not name", "--accept-new-input"}));
  EXPECT_TRUE(scene.drains_exactly(acceptance_in(other)));
}

TEST(KafkaInput, ATopicThatIsRecreatedDuringAPauseLosesNoEvent) {
  KafkaScene scene;
  scene.send(100);
  Process service(scene.service());
  ASSERT_TRUE(eventually([&] { return scene.stored_seq() == 100; })) << service.err();
  kill(service.id(), SIGSTOP);
  scene.topics.remove(scene.topics.input);
  scene.send(600);
  kill(service.id(), SIGCONT);
  EXPECT_TRUE(is_refused(service.wait(), {"recreated"}));
  const Outcome recreated = scene.drain();
  EXPECT_TRUE(is_refused(recreated, {"recreated", "--accept-new-input"}));
  EXPECT_TRUE(scene.drains_exactly(acceptance_in(recreated)));
}

TEST(KafkaInput, EventsThatTheWindowHasPassedAreLogged) {
  const KafkaScene scene;
  scene.topics.create(scene.topics.input);
  scene.topics.produce(scene.topics.input, {{"ann", R"({"user":"ann","item":"a","time":"2024-06-01"})"},
                                            {"ann", R"({"user":"ann","item":"b","time":"2024-01-01"})"}});
  EXPECT_THAT(scene.drain({"--set", "window=30d"}).err, HasSubstr("dropped 1 event as too old: window=30d"));
}

TEST(KafkaInput, SendSortsAFileUnlessItsOrderIsAskedFor) {
  const ScratchDir dir;
  const std::string rows = "user,item,time\nann,b,2\nann,a,1\n", log = dir.write("log.csv", rows);
  const auto first_sent = [&](const Words& arguments) {
    const TestTopics topics;
    EXPECT_EQ(run_freshet(Words{"send"} + arguments + topics.flags(), rows).status, 0);
    return topics.read(topics.input).at(0).value.value_or("");
  };
  EXPECT_THAT(first_sent({log}), HasSubstr(R"("item":"a")"));
  EXPECT_THAT(first_sent({log, "--as-is"}), HasSubstr(R"("item":"b")"));
  EXPECT_THAT(first_sent({log, "--rate", "1000"}), HasSubstr(R"("item":"b")"));
}

// With a small memory, so that each partition takes many fetches.
TEST(KafkaInput, ABacklogIsMergedByTime) {
  KafkaScene scene;
  scene.events = churning_events(1, 60'000, 150, 80);
  scene.topics.create(scene.topics.input);
  scene.topics.produce(scene.topics.input, scene.next_records(60'000), {{"batch.num.messages", "500"}});
  scene.topics.access.memory_bytes = 4 * kMiB;
  const auto broker =
      connect_broker(scene.topics.access, {.holder = "test", .wait = [](const Awaited&) {}, .blocked = [] {}});
  // No partition is ever given up on.
  struct StoppedClock final : Clock {
    Time wall() const override { return 20'000 * kDay; }
    Time steady() const override { return 0; }
  } clock;
  TopicSource source(*broker, clock, find_input_start(*broker, {scene.topics.input}, {}, {}), Settings());
  std::vector<std::optional<Time>> times;
  ASSERT_TRUE(eventually([&] {
    Batch batch;
    for (source.read(batch, 1000); batch.records > 0; source.read(batch, 1000)) {
      for (const Event& event : batch.events) {
        if (event.action == Action::kInteract) times.push_back(event.time);
      }
    }
    return source.drained();
  }));
  EXPECT_EQ(source.records(), 60'000);
  EXPECT_EQ(times.size(), std::ranges::count(scene.sent, Action::kInteract, &Event::action));
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

TEST(KafkaInput, AForgottenFilterStopsTheServiceAndABackfillsOwnSettingsDoNot) {
  KafkaScene scene;
  const Words backfill = {"replay",  scene.dir.write("old.csv", "who,item\nann,i1\n"),
                          "--state", scene.dir / "state",
                          "--set",   "input.user=who"};
  ASSERT_EQ(run_freshet(backfill + KafkaScene::engine_flags()).status, 0);
  scene.send(10);
  ASSERT_EQ(scene.drain({"--set", "input.filter=bot!=true"}).status, 0);
  scene.send(10);
  const Outcome forgotten = scene.drain();
  EXPECT_EQ(forgotten.status, 2);
  EXPECT_THAT(forgotten.err, HasSubstr("input.filter=bot!=true"));
  EXPECT_EQ(scene.stored_seq(), 11);
  EXPECT_EQ(scene.drain({"--set", "input.filter="}).status, 0);
  EXPECT_EQ(scene.drain().status, 0);
}

TEST(KafkaInput, ATimeRangeIsReadInTheSameOrderEachTime) {
  KafkaScene scene;
  // Later than the timestamp, in whole milliseconds, of any record so far, and earlier than that of any to come.
  const auto now = [] {
    const Time mark = wall_clock() + kMillisecond;
    EXPECT_TRUE(eventually([mark] { return wall_clock() > mark + kMillisecond; }));
    return mark;
  };
  scene.send(500);
  const Time from = now();
  scene.send(3000);
  const Time to = now();
  scene.send(500);

  const auto event_times = [&](const TimeRange& range, std::size_t memory_bytes) {
    scene.topics.access.memory_bytes = memory_bytes;
    RangeSource source(scene.topics.access, range, {}, {}, to);
    std::vector<std::optional<Time>> times;
    Batch batch;
    for (source.read(batch, 700); batch.records > 0; source.read(batch, 700)) {
      for (const Event& event : batch.events) times.push_back(event.time);
    }
    return times;
  };
  auto middle = event_times({from, to}, 64 * kMiB);
  EXPECT_EQ(event_times({from, to}, kMiB), middle);
  std::vector<std::optional<Time>> expected;
  for (std::size_t at = 500; at < 3500; ++at) expected.push_back(scene.sent[at].time);
  std::ranges::sort(expected);
  std::ranges::sort(middle);
  EXPECT_EQ(middle, expected);
  EXPECT_EQ(event_times({}, 64 * kMiB).size(), 4000);
  EXPECT_THAT(event_times({.from = now()}, 64 * kMiB), IsEmpty());
  EXPECT_EQ(scene.topics.committed_by_group(), 0);
}

}  // namespace
}  // namespace freshet::testing
