#include <fmt/format.h>

#include <thread>

#include "connectors/kafka/cluster.h"
#include "connectors/kafka/producer.h"
#include "engine/base/errors.h"
#include "tests/integration/kafka_fixture.h"

namespace freshet::testing {
namespace {

TEST(KafkaCluster, CreatesTopicsThatForgetAndRefusesAnOutputThatIsNotCompacted) {
  KafkaScene scene;
  scene.send(100);
  ASSERT_TRUE(scene.drains_exactly());
  Cluster cluster(scene.topics.access, "unused", give_up_after(kMinute));
  EXPECT_EQ(cluster.topic_config(scene.topics.output, "max.compaction.lag.ms"), "86400000");
  EXPECT_EQ(cluster.topic_config(scene.topics.dead_letters, "retention.ms"), "604800000");

  scene.topics.grow(scene.topics.output, 4);
  EXPECT_TRUE(is_refused(scene.drain(), {"moves its keys"}));
  scene.topics.create(scene.topics.output += "-plain");
  EXPECT_TRUE(
      is_refused(scene.drain({"--accept-uncompacted", "another"}), {"cleanup.policy=delete", "--accept-uncompacted"}));
  EXPECT_TRUE(scene.drains_exactly({"--accept-uncompacted", scene.topics.output}));
}

TEST(KafkaCluster, CreatesATopicWithTheSettingsThatTheBrokerAllows) {
  const TestTopics topics;
  Cluster cluster(topics.access, "unused", give_up_after(kMinute));
  ::testing::internal::CaptureStderr();
  cluster.create(topics.output, {{"cleanup.policy", "compact"}},
                 {{"max.compaction.lag.ms", "0", "Erasure takes longer"}, {"segment.ms", "3600000", "Unsaid"}});
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              ::testing::AllOf(HasSubstr("refused max.compaction.lag.ms=0"), HasSubstr("Erasure takes longer"),
                               Not(HasSubstr("Unsaid"))));
  cluster.extents(topics.output);
  EXPECT_EQ(cluster.topic_config(topics.output, "cleanup.policy"), "compact");
  EXPECT_EQ(cluster.topic_config(topics.output, "segment.ms"), "3600000");
  EXPECT_THROW(cluster.create(topics.input, {{"cleanup.policy", "none"}}, {{"segment.ms", "3600000", ""}}), FatalError);
}

TEST(KafkaCluster, NoClientMakesTheBrokerCreateATopic) {
  const TestTopics topics;
  Cluster cluster(topics.access, "unused", give_up_after(kMinute));
  KafkaProducer(topics.access, kMiB, [] {}).prepare(topics.output);
  EXPECT_EQ(cluster.partitions(topics.output), 0);

  const KafkaClient careless(topics.access, {{"allow.auto.create.topics", "true"}}, [](const rd_kafka_message_t&) {});
  const KafkaTopic asked_for = careless.topic(topics.input);
  ASSERT_TRUE(eventually([&] { return cluster.partitions(topics.input) > 0; })) << "this broker creates no topics";
  EXPECT_EQ(cluster.partitions(topics.output), 0);
}

TEST(KafkaCluster, AStateOnOtherInputLeavesAnOutputAloneUntilThatIsAccepted) {
  for (const Words& mode : {Words(), Words{"--set", "cluster.shards=2"}}) {
    KafkaScene shop, stranger;
    shop.send(200);
    ASSERT_TRUE(shop.drains_exactly(mode));
    stranger.topics.output = shop.topics.output;
    stranger.events = churning_events(2, 20, 5, 5);
    stranger.send(20);
    const std::int64_t published = shop.topics.size(shop.topics.output);
    EXPECT_TRUE(is_refused(stranger.drain(), {"made from " + shop.topics.input, "--accept-overwrite"}));
    EXPECT_EQ(shop.topics.size(shop.topics.output), published);

    EXPECT_TRUE(shop.drains_exactly({}, "rebuilt"));
    const Words acceptance = acceptance_in(stranger.drain());
    EXPECT_TRUE(stranger.drains_exactly(acceptance));
    EXPECT_TRUE(stranger.drains_exactly());
    EXPECT_TRUE(is_refused(shop.drain(acceptance, "rebuilt"), {"made from " + stranger.topics.input}));
  }
}

TEST(KafkaCluster, OutputThatIsTooLargeStopsTheServiceAndIsNotForgotten) {
  KafkaScene scene;
  scene.topics.create(scene.topics.output, {{"cleanup.policy", "compact"}, {"max.message.bytes", "300"}});
  scene.send(1000);
  EXPECT_TRUE(is_refused(scene.drain(), {"too large", "max.message.bytes"}));
  scene.topics.configure(scene.topics.output, {{"cleanup.policy", "compact"}});
  EXPECT_TRUE(scene.drains_exactly());
}

TEST(KafkaCluster, OneOfTwoInstancesOnAnOutputStops) {
  KafkaScene scene;
  scene.send(300);
  Process first(scene.service());
  ASSERT_TRUE(first.says("publishing to"));
  EXPECT_TRUE(is_refused(scene.drain({}, "second"), {"another Freshet"}));
  ASSERT_TRUE(scene.becomes_exact());

  // While the first is paused its lease lapses, and the second takes over.
  kill(first.id(), SIGSTOP);
  Process second(scene.service({}, "second"));
  ASSERT_TRUE(second.says("publishing to")) << second.err();
  scene.send(300);
  kill(first.id(), SIGCONT);
  ASSERT_TRUE(eventually([&] { return !first.running() || !second.running(); }));
  EXPECT_TRUE(is_refused((first.running() ? second : first).wait(), {"another Freshet"}));
  scene.send(300);
  EXPECT_TRUE(scene.becomes_exact());
  EXPECT_TRUE(first.running() || second.running());
}

// KAFKA_OUTAGE_SECONDS makes the outage longer.
TEST(KafkaCluster, OutlastsABrokerThatIsKilledAndKnowsAnotherCluster) {
  const PrivateKafka kafka;
  KafkaScene scene(kafka.address());
  KafkaScene leaving(kafka.address());
  scene.send(100);
  leaving.send(100);
  Process service(scene.service()), leaver(leaving.service());
  ASSERT_TRUE(service.says("publishing to") && leaver.says("publishing to"));
  Process sender(freshet_command(Words{"send", scene.next_log(4000), "--rate", "1000"} + scene.topics.flags()));
  ASSERT_TRUE(eventually([&] { return scene.topics.size(scene.topics.input) > 500; }));
  kafka.control("kill");
  ASSERT_TRUE(sender.running()) << "the stream had ended";

  const Outcome left = leaver.stop(SIGTERM);
  EXPECT_TRUE(left.status == 0 || is_refused(left, {"Nothing is lost"})) << left.err;
  Process late(leaving.service());
  EXPECT_TRUE(late.says("waiting for Kafka at")) << late.err();
  if (const char* seconds = std::getenv("KAFKA_OUTAGE_SECONDS"))
    std::this_thread::sleep_for(std::chrono::seconds(std::stoi(seconds)));
  kafka.control("start");
  EXPECT_EQ(sender.wait().status, 0) << sender.err();
  EXPECT_TRUE(scene.becomes_exact()) << service.err();
  EXPECT_TRUE(late.says("publishing to") && leaving.becomes_exact()) << late.err();
  EXPECT_EQ(service.stop(SIGTERM).status, 0) << service.err();

  scene.topics.access.brokers = shared_kafka();
  scene.send(100);
  const Outcome refusal = scene.drain();
  EXPECT_TRUE(is_refused(refusal, {"another cluster", "--accept-new-input"}));
  EXPECT_TRUE(scene.drains_exactly(acceptance_in(refusal)));
}

// `run` through one of the broker's secured listeners.
Outcome drain_secured(KafkaScene& scene, int port_step, const SettingValues& client) {
  const std::string plain = scene.topics.access.brokers;
  scene.send(100);
  scene.topics.access.brokers = secured_kafka(port_step);
  Words flags = {"--set", "kafka.client.broker.address.family=v4"};
  for (const auto& [name, value] : client)
    flags.insert(flags.end(), {"--set", fmt::format("kafka.client.{}={}", name, value)});
  Outcome outcome = scene.drain(flags);
  scene.topics.access.brokers = plain;
  return outcome;
}

TEST(KafkaCluster, SpeaksTlsAndChecksTheCertificate) {
  KafkaScene scene;
  EXPECT_TRUE(is_refused(drain_secured(scene, 2, {{"security.protocol", "ssl"}}), {"TLS", "kafka.client.ssl"}));
  const Outcome trusting =
      drain_secured(scene, 2, {{"security.protocol", "ssl"}, {"ssl.ca.location", kafka_script({"certificate"}).out}});
  ASSERT_EQ(trusting.status, 0) << trusting.err;
  EXPECT_THAT(scene.differences(), IsEmpty());
}

TEST(KafkaCluster, LogsInWithSaslAndKeepsTheSecret) {
  KafkaScene scene;
  const auto log_in = [&](const std::string& mechanism, const std::string& password) {
    Outcome outcome = drain_secured(scene, 3,
                                    {{"security.protocol", "sasl_plaintext"},
                                     {"sasl.mechanism", mechanism},
                                     {"sasl.username", "freshet"},
                                     {"sasl.password", password},
                                     {"debug", "conf,security"}});
    EXPECT_THAT(outcome.err, Not(HasSubstr(password)));
    EXPECT_EQ(Process({"grep", "-rqaF", password, scene.dir / "state"}).wait().status, 1);
    return outcome;
  };
  EXPECT_TRUE(is_refused(log_in("PLAIN", "a-wrong-password"), {"refused the login"}));
  EXPECT_EQ(log_in("PLAIN", "freshet-secret").status, 0);
  EXPECT_THAT(scene.differences(), IsEmpty());

  const Outcome scram = log_in("SCRAM-SHA-256", "freshet-secret");
  if (rd_kafka_version() < 0x02060100) {
    EXPECT_TRUE(is_refused(scram, {"cannot do SCRAM with Kafka 4"}));
  } else {
    EXPECT_EQ(scram.status, 0) << scram.err;
    EXPECT_THAT(scene.differences(), IsEmpty());
  }
}

TEST(KafkaCluster, RefusesClientSettingsThatAreWrong) {
  const KafkaScene scene;
  for (const std::string setting : {"kafka.client.linger.ms=soon", "kafka.client.no.such.thing=1"}) {
    const Outcome outcome = scene.drain({"--set", setting});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(setting.substr(0, setting.find('='))));
  }
}

}  // namespace
}  // namespace freshet::testing
