#include <gmock/gmock.h>

#include <atomic>

#include "connectors/kafka/bearer_token.h"
#include "connectors/kafka/cluster.h"
#include "connectors/kafka/mock_cluster.h"
#include "connectors/kafka/producer.h"
#include "engine/base/errors.h"
#include "tests/support/loopback_server.h"
#include "tests/support/scratch_dir.h"

namespace freshet::testing {
namespace {

auto fails_with(const std::string& text) { return ::testing::ThrowsMessage<FatalError>(::testing::HasSubstr(text)); }

// A broker that knows of no topic and no admin request, and hangs up on a login or on TLS.
class BareBroker {
 public:
  std::string address() const { return server_.host(); }
  int hangups() const { return hangups_; }

 private:
  static constexpr int kMetadata = 3, kSaslHandshake = 17, kApiVersions = 18, kSaslAuthenticate = 36;

  static std::string number(int value, int bytes) {
    std::string text;
    while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
    return text;
  }
  static std::string sized(const std::string& text, int bytes) {
    return number(static_cast<int>(text.size()), bytes) + text;
  }

  std::string answer_to(const std::string& request) const {
    constexpr int kUnsupportedVersion = 35, kUnknownTopic = 3;
    if (request[1] == kApiVersions) {
      if (request[3] != 0) return number(kUnsupportedVersion, 2) + number(0, 4);
      std::string answer = number(0, 2) + number(4, 4);
      for (const int key : {kMetadata, kSaslHandshake, kApiVersions, kSaslAuthenticate})
        answer.append(number(key, 2)).append(number(0, 2)).append(number(key == kApiVersions ? 0 : 1, 2));
      return answer;
    }
    if (request[1] != kMetadata) return "";
    // In version 1: the brokers, the controller, and the topics.
    return number(1, 4) + number(1, 4) + sized("127.0.0.1", 2) + number(server_.port(), 4) + number(-1, 2) +
           number(1, 4) + number(1, 4) + number(kUnknownTopic, 2) + sized("lists", 2) + number(0, 1) + number(0, 4);
  }

  void serve(int client) {
    std::string request(4096, 0);
    for (std::uint32_t size = 0; recv(client, &size, 4, MSG_WAITALL) == 4 && ntohl(size) <= request.size();) {
      if (recv(client, request.data(), ntohl(size), MSG_WAITALL) < 8) break;
      const std::string answer = answer_to(request), framed = sized(request.substr(4, 4) + answer, 4);
      if (answer.empty()) break;
      send(client, framed.data(), framed.size(), MSG_NOSIGNAL);
    }
    recv(client, request.data(), request.size(), MSG_DONTWAIT);
    ++hangups_;
  }

  std::atomic<int> hangups_ = 0;
  LoopbackServer server_{[this](int client) { serve(client); }};
};

TEST(KafkaClient, ABrokerThatHangsUpInMidHandshakeIsAwaited) {
  for (const SettingValues& client :
       {SettingValues{{"security.protocol", "ssl"}}, SettingValues{{"security.protocol", "sasl_plaintext"},
                                                                   {"sasl.mechanism", "PLAIN"},
                                                                   {"sasl.username", "ann"},
                                                                   {"sasl.password", "right"}}}) {
    const BareBroker broker;
    Cluster cluster({.brokers = broker.address(), .settings = {.client = client}}, "group", [&](const Awaited&) {
      if (broker.hangups() > 1) throw FatalError("still waiting");
    });
    EXPECT_THAT([&] { cluster.partitions("lists"); }, fails_with("still waiting"));
  }
}

TEST(KafkaClient, ABrokerThatCannotCreateTopicsIsNotAwaited) {
  const BareBroker broker;
  Cluster cluster({.brokers = broker.address()}, "group", give_up_after(5 * kSecond));
  EXPECT_THAT([&] { cluster.create("lists", {}); }, fails_with("Create it yourself"));
  EXPECT_EQ(cluster.topic_config("lists", "cleanup.policy"), std::nullopt);
}

TEST(KafkaClient, ADeadLetterThatOutgrowsTheBufferWaitsForNoRoom) {
  const MockCluster cluster({});
  KafkaAccess access = cluster.access();
  access.settings.client["message.max.bytes"] = "10000000";
  KafkaProducer producer(access, kMiB, [] { throw FatalError("it waits for room"); });
  const std::string value(2 * kMiB, 'x');
  producer.send_dead_letter(access.settings.dead_letters, {{"key", value}});
  EXPECT_EQ(producer.unacknowledged(), 1);
}

TEST(KafkaClient, AVendorsSuggestionsCanStayAndChangeNoGuarantee) {
  const MockCluster cluster({});
  KafkaAccess access = cluster.access();
  access.settings.client = {{"partitioner", "consistent_random"}, {"acks", "all"}, {"enable.auto.commit", "true"}};
  const KafkaClient client(access, {});
  std::string value(16, 0);
  std::size_t size = value.size();
  ASSERT_EQ(rd_kafka_conf_get(rd_kafka_conf(client.get()), "enable.auto.commit", value.data(), &size),
            RD_KAFKA_CONF_OK);
  EXPECT_STREQ(value.c_str(), "false");
}

TEST(BearerToken, ComesBareOrInAnOAuthAnswerAndSaysWhenItEnds) {
  const std::string jwt = "eyJhbGciOiJub25lIn0.eyJleHAiOjEwMDB9.";  // {"exp":1000}
  const auto parsed = [](const std::string& text) {
    const BearerToken token = parse_bearer_token(text, 100 * kSecond);
    return token.value + " " + std::to_string(token.expires / kSecond);
  };
  EXPECT_EQ(parsed("\xEF\xBB\xBF" + jwt + "\r\n"), jwt + " 1000");
  EXPECT_EQ(parsed("opaque\n"), "opaque 400");
  EXPECT_EQ(parsed(R"({"access_token":"opaque","expires_in":60})"), "opaque 160");
  EXPECT_THAT([&] { parse_bearer_token(jwt, 1000 * kSecond); }, fails_with("expired"));
  for (const char* text : {"", "Bearer opaque", R"({"error":"invalid_client"})"})
    EXPECT_THAT([&] { parsed(text); }, fails_with("one word")) << text;
}

TEST(BearerToken, ACommandRunsOnceForAllClientsAndAFileIsReadEachTime) {
  const ScratchDir dir;
  const TokenSource command{.command = "echo run >> " + dir / "runs" + "; echo token"}, file{.file = dir / "token"};
  for (const char* text : {"first", "second"}) {
    EXPECT_EQ(obtain_bearer_token(command).value, "token");
    dir.write("token", text);
    EXPECT_EQ(obtain_bearer_token(file).value, text);
  }
  EXPECT_EQ(dir.read("runs"), "run\n");
  EXPECT_THAT([] { obtain_bearer_token({.command = "echo token; exit 3"}); }, fails_with("status 3"));
  EXPECT_THAT([] { obtain_bearer_token({.command = "yes"}); }, fails_with("the command"));
  EXPECT_THAT([&] { obtain_bearer_token({.file = dir / "missing"}); }, fails_with("No such file"));
}

}  // namespace
}  // namespace freshet::testing
