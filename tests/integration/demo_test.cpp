#include <gmock/gmock.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <csignal>

#include "connectors/kafka/mock_cluster.h"
#include "tests/integration/kafka_fixture.h"
#include "tests/support/http_client.h"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;

TEST(Demo, ShowsAListChangingEvenIfTheDefaultPortIsBusy) {
  // Whether this one gets the default port or not, someone has it.
  const ScratchDir dir;
  Process first(freshet_command({"demo", dir.write("one.csv", "user,item\nann,m7\n"), "--serve"}));
  ASSERT_TRUE(eventually([&] { return http_port_in(first.out()) != 0; })) << first.err();

  EXPECT_EQ(http_get(http_port_in(first.out()), "/shop.html").status, 404);

  const Outcome demo = run_freshet({"demo"});
  EXPECT_EQ(demo.status, 0) << demo.err;
  EXPECT_THAT(demo.out, AllOf(HasSubstr("kcat -C -b 127.0.0.1:"), HasSubstr("events/s"), Not(HasSubstr("\033")),
                              ContainsRegex("the output topic has:\n.*\n1  [A-Z][a-z]+ [A-Z]")));
  EXPECT_NE(http_port_in(demo.out), http_port_in(first.out()));
  EXPECT_THAT(demo.err, HasSubstr("Streamed "));

  const std::string taken = "http.listen=127.0.0.1:" + std::to_string(http_port_in(first.out()));
  EXPECT_THAT(run_freshet({"demo", "--set", taken}).err, HasSubstr("cannot listen"));
  EXPECT_EQ(first.stop(SIGINT).status, 0);
}

TEST(Demo, LosesNothingOfALogThatOverfillsAPartition) {
  // Ids that do not compress, about 12 MiB of them.
  std::string log = "user,item\n";
  std::uint64_t noise = 1;
  for (int row = 0; row < 24'000; ++row) {
    for (int letter = 0; letter < 250; ++letter)
      log += static_cast<char>('a' + ((noise *= 0xd1342543de82ef95) >> 40) % 26);
    log += ",i" + std::to_string(row % 50) + "\n";
  }
  const Outcome demo = run_freshet({"demo", "-", "--set", "http.listen=off", "--set", "kafka.partitions=1", "--set",
                                    "publish.kinds=trending", "--set", "ncf.model=off"},
                                   log);
  EXPECT_EQ(demo.status, 0) << demo.err;
  EXPECT_THAT(demo.err,
              AllOf(HasSubstr("Streamed 24,000 events"), HasSubstr("24,000 users"), Not(HasSubstr("Stopped"))));
}

TEST(Demo, KeepsTheMeaningOfALogAndReportsItsBadRows) {
  const ScratchDir dir;
  const std::string log = dir.write("log.jsonl", R"({"user":"ann","item":"a","time":1}
{"user":"ann","item":"b","time":1}
{"user":"bob","item":"c","time":1}
{"user":"ann","item":"a","type":"delete","time":1}
{"user":"ann","item":"d","rating":"good"}
)");
  const Outcome demo = run_freshet(
      {"demo", log, "--items", dir.write("items.csv", "item,title\nc,Night Train\n"), "--set", "http.listen=off"});
  EXPECT_EQ(demo.status, 3);
  EXPECT_THAT(demo.err, AllOf(HasSubstr("line 5"), HasSubstr("Streamed 4 events"), HasSubstr("2 users, 2 items")));
  EXPECT_NE(run_freshet({"demo", dir / "missing.csv"}).status, 0);
}

TEST(Demo, StreamsAFileInTimeOrder) {
  const ScratchDir dir;
  const std::string log = dir.write("log.csv", "user,item,time\nann,teapot,2024-01-02\nann,kettle,2024-01-01\n");
  EXPECT_THAT(run_freshet({"demo", log, "--set", "http.listen=off"}).out, ContainsRegex("kettle.*teapot"));
}

TEST(Run, AnswersOverHttpAndTurnsUnhealthyOnAStreamOfRejects) {
  KafkaScene scene;
  scene.send(300);
  Process service(scene.service({"--set", "http.listen=127.0.0.1:0"}));
  ASSERT_TRUE(service.says("HTTP at"));
  const int port = http_port_in(service.err());
  ASSERT_TRUE(eventually([&] { return http_get(port, "/readyz").status == 200; }));
  EXPECT_THAT(http_get(port, "/v1/trending").body, HasSubstr(R"("seq":300,"list":[)"));
  EXPECT_THAT(http_get(port, "/metrics").body, HasSubstr("\nfreshet_records_total 300\n"));
  EXPECT_EQ(http_post(port, "/demo/clicks", R"({"user":"ann","item":"m7"})").status, 405);

  EXPECT_TRUE(eventually([&] {
    scene.topics.produce(scene.topics.input, std::vector<StoredRecord>(500, {"key", "not an event"}));
    return http_get(port, "/healthz").status == 503;
  }));
  EXPECT_EQ(http_get(port, "/readyz").status, 200);
  EXPECT_EQ(service.stop(SIGTERM).status, 0);
}

TEST(Run, StaysReadyAndTurnsUnhealthyWhileKafkaIsAway) {
  const MockCluster cluster{KafkaSettings()};
  const ScratchDir dir;
  const Words brokers = {"--brokers", cluster.access().brokers};
  ASSERT_EQ(run_freshet(Words{"replay", "-", "--state", dir / "state"}, "user,item\nann,cup\n").status, 0);
  const auto answers_but_waits = [](Process& service) {
    const int port = http_port_in(service.err());
    EXPECT_TRUE(eventually([&] { return http_get(port, "/healthz").body == R"({"status":"waiting"})"; }));
    EXPECT_TRUE(eventually([&] { return http_get(port, "/readyz").status == 200; }));
    EXPECT_TRUE(eventually([&] { return http_get(port, "/v1/trending").body.find("cup") != std::string::npos; }));
    service.stop(SIGKILL);
  };
  const Words run = freshet_command(Words{"run", "--state", dir / "state", "--set", "http.listen=127.0.0.1:0"} +
                                    brokers + Words{"--accept-uncompacted", "freshet.output"});
  Process idle(run);
  ASSERT_TRUE(idle.says("publishing every list")) << idle.err();
  ASSERT_TRUE(eventually([&] {
    return http_get(http_port_in(idle.err()), "/metrics").body.find("\nfreshet_checkpoints_total 0") ==
           std::string::npos;
  }));
  rd_kafka_mock_broker_set_down(cluster.get(), 1);
  answers_but_waits(idle);

  Process restarted(run);
  ASSERT_TRUE(restarted.says("HTTP at"));
  answers_but_waits(restarted);
}

}  // namespace
}  // namespace freshet::testing
