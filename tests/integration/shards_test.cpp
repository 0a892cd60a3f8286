// Instances of a cluster as separate processes, on real Kafka.
#include <thread>

#include "connectors/kafka/shard_writer.h"
#include "tests/integration/kafka_fixture.h"
#include "tests/support/http_client.h"

namespace freshet::testing {
namespace {

const Words kFourShards = {"--set", "cluster.shards=4"};

struct Instance : Process {
  Instance(const KafkaScene& scene, const std::string& name)
      : Process(scene.service(
            kFourShards + Words{"--set", "cluster.instance=" + name, "--set", "http.listen=127.0.0.1:0"}, name)) {}

  std::string get(const std::string& target) {
    return says("HTTP at") ? http_get(http_port_in(err()), target).body : "";
  }
  std::size_t shards() {
    const std::string metrics = get("/metrics");
    std::size_t owned = 0;
    for (int shard = 0; shard < 4; ++shard) {
      if (metrics.find("freshet_shard_owned{shard=\"" + std::to_string(shard) + "\"} 1") != std::string::npos) ++owned;
    }
    return owned;
  }
  ::testing::AssertionResult comes_to_own(std::size_t count) {
    return ::testing::AssertionResult(eventually([&] { return !running() || shards() == count; }) && running())
           << err();
  }
};

TEST(Shards, TheOutputIsExactWhileInstancesJoinLeaveDieAndPause) {
  KafkaScene scene;
  std::size_t bad_records = 0;
  const auto send = [&](std::size_t count) {
    scene.send(count);
    scene.topics.produce(scene.topics.input, {{"key", "bad " + std::to_string(bad_records++)}});
  };
  send(1000);
  Instance ann(scene, "ann");
  ASSERT_TRUE(ann.comes_to_own(4));
  Instance bob(scene, "bob");
  send(1000);
  ASSERT_TRUE(bob.comes_to_own(2));
  ASSERT_TRUE(ann.comes_to_own(2));
  EXPECT_TRUE(eventually([&] { return ann.get("/dashboard/status").find(R"("owner":"bob")") != std::string::npos; }));
  EXPECT_TRUE(scene.becomes_exact());

  // Paused past its session, it wakes with an old view and shards that are no longer its own.
  kill(ann.id(), SIGSTOP);
  send(1000);
  ASSERT_TRUE(bob.comes_to_own(4));
  send(500);
  EXPECT_TRUE(scene.becomes_exact());
  kill(ann.id(), SIGCONT);
  ASSERT_TRUE(bob.comes_to_own(2));
  ASSERT_TRUE(ann.comes_to_own(2));

  send(500);
  bob.stop(SIGKILL);
  send(1000);
  ASSERT_TRUE(ann.comes_to_own(4));
  Instance bob_again(scene, "bob");
  ASSERT_TRUE(bob_again.comes_to_own(2));
  send(500);
  EXPECT_EQ(ann.stop(SIGTERM).status, 0);
  send(500);
  ASSERT_TRUE(bob_again.comes_to_own(4));
  EXPECT_TRUE(scene.becomes_exact()) << ::testing::PrintToString(scene.differences());
  EXPECT_EQ(bob_again.stop(SIGTERM).status, 0);

  EXPECT_TRUE(scene.drains_exactly(kFourShards, "ann"));
  std::set<std::string> letters;
  for (const StoredRecord& letter : scene.topics.read(scene.topics.dead_letters))
    letters.insert(letter.value.value_or(""));
  EXPECT_EQ(letters.size(), bad_records);
  EXPECT_EQ(run_freshet({"verify", "--state", scene.dir / "bob"}).status, 0);
}

TEST(Shards, AFormerWriterCannotOverwriteItsSuccessor) {
  const TestTopics topics;
  const ClusterTopics names{topics.output, topics.output + ".shards"};
  for (const std::string& topic : {names.output, names.shards}) topics.create(topic);
  const KafkaShardWriter::Options options{.topics = names, .memory_bytes = 4 * kMiB, .blocked = [] {}};
  const auto write = [](ShardWriter& writer, const std::string& value) {
    writer.send(ShardTopic::kOutput, "key", value);
    EXPECT_TRUE(eventually([&] { return writer.uncommitted() == 0; }));
    return writer.state();
  };
  KafkaShardWriter former(topics.access, options);
  EXPECT_EQ(write(former, "first"), ShardWriter::State::kWriting);
  KafkaShardWriter successor(topics.access, options);
  EXPECT_EQ(write(successor, "second"), ShardWriter::State::kWriting);
  EXPECT_EQ(write(former, "stale"), ShardWriter::State::kLost);
  EXPECT_EQ(topics.lists().at("key"), "second");
}

TEST(Shards, AnOpenTransactionInTheOutputDoesNotHoldUpAStart) {
  const TestTopics topics;
  topics.create(topics.output, {{"cleanup.policy", "compact"}});
  const KafkaClient killed(topics.access, {{"transactional.id", topics.output}, {"transaction.timeout.ms", "600000"}},
                           [](const rd_kafka_message_t&) {});
  ASSERT_FALSE(KafkaError(rd_kafka_init_transactions(killed.get(), 60'000)));
  ASSERT_FALSE(KafkaError(rd_kafka_begin_transaction(killed.get())));
  const KafkaTopic output = killed.topic(topics.output);
  for (int count = 0; count < 1000; ++count)
    ASSERT_EQ(rd_kafka_produce(output.get(), 0, 0, nullptr, 0, "key", 3, nullptr), 0);
  ASSERT_EQ(rd_kafka_flush(killed.get(), 60'000), RD_KAFKA_RESP_ERR_NO_ERROR);
  topics.create(topics.input);
  const ScratchDir dir;
  Process instance(freshet_command(Words{"run", "--state", dir / "state"} + kFourShards + topics.flags()));
  EXPECT_TRUE(instance.says("publishing to")) << instance.err();
}

TEST(Shards, NeitherARestartNorACleanStopWaitsForTheSessionToEnd) {
  KafkaScene scene;
  scene.send(100);
  const Words flags = kFourShards + Words{"--set", "cluster.session=20m"};
  const auto takes_over = [&](const std::string& state, int signal) {
    Process instance(scene.service(flags, state));
    const bool took_over = instance.says("took over shard 3");
    instance.stop(signal);
    return took_over;
  };
  ASSERT_TRUE(takes_over("ann", SIGKILL));
  ASSERT_TRUE(takes_over("ann", SIGTERM));
  EXPECT_TRUE(takes_over("bob", SIGTERM));
}

TEST(Shards, AnInstanceThatDoesNotFitIsRefused) {
  KafkaScene scene;
  scene.send(500);
  Instance ann(scene, "ann");
  ASSERT_TRUE(ann.comes_to_own(4));
  EXPECT_TRUE(is_refused(scene.drain({}, "plain"), {"another Freshet", "the cluster"}));
  EXPECT_TRUE(is_refused(scene.drain({"--set", "cluster.shards=3"}, "three"), {"was made for 4"}));
  EXPECT_TRUE(is_refused(scene.drain(kFourShards + Words{"--set", "recommend.k=7"}, "other"),
                         {"recommend.k is '7' here and '10' there"}));
  EXPECT_TRUE(scene.becomes_exact());
  EXPECT_EQ(ann.stop(SIGTERM).status, 0);

  scene.topics.age_out(scene.topics.input);
  EXPECT_TRUE(is_refused(scene.drain(kFourShards, "late"), {"history differs", "backup"}));
  ASSERT_EQ(run_freshet({"backup", scene.dir / "copy", "--state", scene.dir / "ann"}).status, 0);
  scene.send(300);
  EXPECT_TRUE(scene.drains_exactly(kFourShards, "copy"));
}

TEST(Shards, AnInstanceNeedsTheBackfillThatTheOthersHave) {
  KafkaScene scene;
  const Words replay = {"replay", scene.next_log(400), "--state", scene.dir / "filled"};
  ASSERT_EQ(run_freshet(replay + KafkaScene::engine_flags()).status, 0);
  scene.send(200);
  EXPECT_TRUE(scene.drains_exactly(kFourShards, "filled"));
  EXPECT_TRUE(is_refused(scene.drain(kFourShards, "empty"), {"history differs", "400 earlier records"}));
}

TEST(Shards, TheOutputIsExactAfterTheBrokerWasKilled) {
  const PrivateKafka kafka;
  KafkaScene scene(kafka.address());
  scene.send(500);
  Instance ann(scene, "ann"), bob(scene, "bob");
  ASSERT_TRUE(ann.comes_to_own(2));
  ASSERT_TRUE(bob.comes_to_own(2));
  Process sender(freshet_command(Words{"send", scene.next_log(4000), "--rate", "1000"} + scene.topics.flags()));
  ASSERT_TRUE(eventually([&] { return scene.topics.size(scene.topics.input) > 1000; }));
  kafka.control("kill");
  ASSERT_TRUE(sender.running()) << "the stream had ended";
  if (const char* seconds = std::getenv("KAFKA_OUTAGE_SECONDS"))
    std::this_thread::sleep_for(std::chrono::seconds(std::stoi(seconds)));
  kafka.control("start");
  EXPECT_EQ(sender.wait().status, 0) << sender.err();
  scene.send(500);
  EXPECT_TRUE(scene.becomes_exact()) << ann.err() << bob.err();
  for (Instance* instance : {&ann, &bob}) EXPECT_TRUE(instance->comes_to_own(2));
  for (Instance* instance : {&ann, &bob}) EXPECT_EQ(instance->stop(SIGTERM).status, 0) << instance->err();
}

TEST(Shards, ASingleInstancesStateFoundsACluster) {
  KafkaScene scene;
  scene.send(1000);
  ASSERT_TRUE(scene.drains_exactly());
  ASSERT_TRUE(scene.drains_exactly(kFourShards));
  EXPECT_TRUE(scene.drains_exactly(kFourShards, "empty"));
}

TEST(Shards, AddedOutputPartitionsAreRefusedAfterARestart) {
  KafkaScene scene;
  scene.send(300);
  ASSERT_TRUE(scene.drains_exactly(kFourShards));
  scene.topics.grow(scene.topics.output, 17);
  EXPECT_TRUE(is_refused(scene.drain(kFourShards, "empty"), {"has 17 now", "new kafka.output"}));
  EXPECT_TRUE(is_refused(scene.drain(kFourShards + Words{"--set", "cluster.name=next"}),
                         {"partitions were added", "new kafka.output"}));
  scene.topics.output += ".new";
  EXPECT_TRUE(scene.drains_exactly(kFourShards));
}

TEST(Shards, AnEmptyStateCannotJoinThoseThatReadUnderOtherRules) {
  KafkaScene scene;
  scene.send(300);
  ASSERT_TRUE(scene.drains_exactly(kFourShards));
  const Words changed = kFourShards + Words{"--set", "cluster.name=next", "--set", "weights.hover=1"};
  ASSERT_EQ(run_freshet({"backup", scene.dir / "copy", "--state", scene.dir / "state"}).status, 0);
  scene.send(100);
  ASSERT_TRUE(scene.drains_exactly(changed));
  EXPECT_TRUE(is_refused(scene.drain(changed, "empty"), {"history differs", "other rules"}));
  EXPECT_TRUE(scene.drains_exactly(changed, "copy"));
  EXPECT_TRUE(scene.drains_exactly(changed));
}

TEST(Shards, ShardProgressThatIsAheadOfTheInputIsRefused) {
  KafkaScene scene;
  scene.send(300);
  ASSERT_TRUE(scene.drains_exactly(kFourShards));
  // This run's reports have the whole input behind them.
  ASSERT_TRUE(scene.drains_exactly(kFourShards));
  scene.topics.remove(scene.topics.input);
  scene.send(10);
  EXPECT_TRUE(is_refused(scene.drain(kFourShards, "empty"), {"further than the input reaches", "new cluster.name"}));
}

TEST(Shards, TheTopicsOfAnotherReleaseAreRefused) {
  KafkaScene scene;
  scene.send(10);
  ASSERT_TRUE(scene.drains_exactly(kFourShards));
  scene.topics.produce(scene.topics.output + ".cluster.shards", {{"charter", "0123456789abcdef\nlines of text"}});
  EXPECT_TRUE(is_refused(scene.drain(kFourShards), {"another release", "new cluster.name"}));
  EXPECT_TRUE(scene.drains_exactly(kFourShards + Words{"--set", "cluster.name=next"}));
}

TEST(Shards, TopicsMadeByHandMustBeCompacted) {
  KafkaScene scene;
  scene.send(10);
  scene.topics.create(scene.topics.output + ".cluster.shards");
  EXPECT_TRUE(is_refused(scene.drain({"--set", "cluster.shards=3"}), {"cluster.shards has cleanup.policy=delete"}));
}

TEST(Shards, TheClientSettingsThatVendorsSuggestDoNoHarm) {
  KafkaScene scene;
  scene.send(100);
  Words flags = {"--set", "cluster.shards=1"};
  EXPECT_EQ(scene
                .drain(flags + Words{"--set", "kafka.client.transaction.timeout.ms=1000", "--set",
                                     "kafka.client.linger.ms=5000"})
                .status,
            2);
  EXPECT_EQ(scene.topics.size(scene.topics.output + ".cluster.shards"), 0) << "it was refused only after its start";
  for (const std::string setting : {"session.timeout.ms=45000", "message.max.bytes=8000000", "socket.timeout.ms=60000",
                                    "delivery.timeout.ms=120000", "request.timeout.ms=60000", "compression.type=none"})
    flags.insert(flags.end(), {"--set", "kafka.client." + setting});
  EXPECT_TRUE(scene.drains_exactly(flags));
}

TEST(Shards, ClientSettingsThatWouldBreakTheClusterAreIgnored) {
  KafkaScene scene;
  scene.send(10);
  for (const std::string setting : {"isolation.level=read_uncommitted", "partition.assignment.strategy=roundrobin"}) {
    const Outcome outcome = scene.drain(kFourShards + Words{"--set", "kafka.client." + setting});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("is ignored: it is set by Freshet"));
  }
}

}  // namespace
}  // namespace freshet::testing
