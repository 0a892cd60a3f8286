#include <thread>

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
  topics.produce(topics.input,
                 std::vector<StoredRecord>(200, {"k", R"({"user":"ann","item":"a","type":"impression"})"}));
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
  EXPECT_THAT(letters[4].headers["freshet.reason"], HasSubstr("weights.impression"));
  EXPECT_FALSE(letters[4].key || letters[4].value);
  for (const int offset : {204, 205}) EXPECT_TRUE(letters[offset].headers.contains("freshet.omitted"));
}

TEST(KafkaInput, RecordsThatAgedOutAreNeverSkippedSilently) {
  KafkaScene scene;
  scene.send(200);
  ASSERT_TRUE(scene.drains_exactly());
  scene.topics.age_out(scene.topics.input);
  ASSERT_TRUE(scene.drains_exactly()) << "all that aged out had been read";

  scene.topics.produce(scene.topics.input, {{"lost", R"({"user":"lost","item":"i1"})"}});
  scene.topics.age_out(scene.topics.input);
  scene.send(200);
  EXPECT_TRUE(is_refused(scene.drain(), {"aged out", "--accept-gap"}));
  EXPECT_TRUE(scene.drains_exactly({"--accept-gap"}));
  EXPECT_TRUE(scene.drains_exactly());
}

TEST(KafkaInput, ARecreatedOrOtherTopicNeedsTheFlag) {
  KafkaScene scene;
  scene.send(100);
  Process service(scene.service());
  ASSERT_TRUE(eventually([&] { return scene.stored_seq() == 100; }));
  scene.topics.remove(scene.topics.input);
  EXPECT_TRUE(is_refused(service.wait(), {"was deleted"}));
  // Longer than the old one, so that the offsets alone do not tell.
  scene.send(600);
  EXPECT_TRUE(is_refused(scene.drain(), {"recreated", "--accept-new-input"}));
  EXPECT_TRUE(scene.drains_exactly({"--accept-new-input"}));

  scene.topics.input += "-other";
  scene.send(100);
  EXPECT_TRUE(is_refused(scene.drain(), {"kafka.input does not name", "--accept-new-input"}));
  EXPECT_TRUE(scene.drains_exactly({"--accept-new-input"}));
}

TEST(KafkaInput, ATimeRangeIsReadInTheSameOrderEachTime) {
  KafkaScene scene;
  const auto now = [] {
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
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
