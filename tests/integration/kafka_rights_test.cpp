// Logins with a token, on a broker whose authorizer gives the token's subject only what it was granted.
#include <fmt/format.h>
#include <sodium.h>

#include <boost/algorithm/string.hpp>
#include <set>

#include "tests/integration/kafka_fixture.h"

namespace freshet::testing {
namespace {

// The test broker takes tokens without a signature.
std::string unsigned_jwt(const std::string& subject, int seconds) {
  const std::string claims = fmt::format(R"({{"sub":"{}","exp":{}}})", subject, std::time(nullptr) + seconds);
  std::array<char, 256> encoded{};
  sodium_bin2base64(encoded.data(), encoded.size(), reinterpret_cast<const unsigned char*>(claims.data()),
                    claims.size(), sodium_base64_VARIANT_URLSAFE_NO_PADDING);
  return fmt::format("eyJhbGciOiJub25lIn0.{}.", encoded.data());
}

struct RestrictedScene : KafkaScene {
  // Grants what a page's table of rights says, but for resources whose name starts with `except`.
  void grant_as_documented(const std::string& page, const std::string& except = "none") const {
    const std::map<std::string, std::string> names = {{"INPUT", topics.input},
                                                      {"ITEMS", topics.input + "-items"},
                                                      {"OUTPUT", topics.output},
                                                      {"DEAD_LETTERS", topics.dead_letters},
                                                      {"GROUP", topics.access.settings.group},
                                                      {"NAME", "cluster"},
                                                      {"SHARD", "0"}};
    std::ifstream file(FRESHET_SOURCE_DIR "/docs/" + page);
    std::size_t rows = 0;
    for (std::string line; std::getline(file, line);) {
      Words cells;
      boost::split(cells, line, boost::is_any_of("|`"));
      for (std::string& cell : cells) boost::trim(cell);
      if (cells.size() < 6 || !std::set<std::string>{"Topic", "Group", "TransactionalId"}.contains(cells[1])) continue;
      ++rows;
      if (cells[2].starts_with(except)) continue;
      for (const auto& [placeholder, name] : names) boost::replace_all(cells[2], placeholder, name);
      topics.grant(user, cells[1], cells[2], SettingTable::split_list(cells[4]));
    }
    ASSERT_GT(rows, 0) << page;
  }

  Words restricted_service(const Words& more) const {
    Words command = service(Words{"--set", "kafka.client.security.protocol=sasl_plaintext", "--set",
                                  "kafka.client.broker.address.family=v4"} +
                            more);
    std::ranges::replace(command, topics.access.brokers, secured_kafka(3));
    return command;
  }
  Outcome drain_restricted(const Words& more) const {
    return Process(restricted_service(more + Words{"--until-end"})).wait();
  }

  const std::string user = topics.access.settings.group, token = unsigned_jwt(user, 3600);
  const Words token_file = {"--set", "kafka.token_file=" + dir.write("token", token + "\n")};
};

TEST(KafkaRights, TheDocumentedOnesAreEnoughAloneAndInACluster) {
  RestrictedScene scene;
  scene.send(100);
  scene.topics.produce(scene.topics.input, {{"key", "bad"}});
  EXPECT_TRUE(is_refused(scene.drain_restricted(scene.token_file), {"denies access to the topic"}));

  scene.grant_as_documented("kafka.md");
  const Outcome alone = scene.drain_restricted(scene.token_file + Words{"--set", "kafka.client.debug=conf,security"});
  ASSERT_EQ(alone.status, 0) << alone.err;
  EXPECT_THAT(scene.differences(), IsEmpty());
  EXPECT_EQ(scene.topics.size(scene.topics.dead_letters), 1);

  const Words cluster = {"--set", "cluster.shards=1",
                         "--set", "kafka.token_command=echo " + scene.token,
                         "--set", "kafka.client.sasl.oauthbearer.extensions=pool=a, site=b"};
  scene.grant_as_documented("cluster.md");
  scene.send(100);
  const Outcome member = scene.drain_restricted(cluster);
  ASSERT_EQ(member.status, 0) << member.err;
  EXPECT_THAT(scene.differences(), IsEmpty());
  for (const std::string& log : {alone.err, member.err}) {
    for (const std::string text : {"may not use", "does not tell", "takes no offsets", scene.token.c_str()})
      EXPECT_THAT(log, Not(HasSubstr(text)));
  }
}

TEST(KafkaRights, AGroupThatIsDeniedIsNamedAndNotAwaited) {
  RestrictedScene scene;
  scene.send(100);
  scene.grant_as_documented("kafka.md", "freshet.writer.");
  const Outcome outcome = scene.drain_restricted(scene.token_file);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("may not use the group freshet.writer."));
  EXPECT_THAT(scene.differences(), IsEmpty());
}

TEST(KafkaRights, ATokenIsRenewedAndABadOneIsNamed) {
  RestrictedScene scene;
  scene.send(10);
  EXPECT_TRUE(is_refused(scene.drain_restricted({"--set", "kafka.token_command=exit 7"}),
                         {"status 7", "Check kafka.token_command"}));
  EXPECT_TRUE(
      is_refused(scene.drain_restricted({"--set", "kafka.token_command=echo junk"}), {"the login to Kafka failed"}));
  EXPECT_EQ(
      scene.drain_restricted(scene.token_file + Words{"--set", "kafka.client.security.protocol=plaintext"}).status, 2);

  scene.grant_as_documented("kafka.md");
  scene.dir.write("token", unsigned_jwt(scene.user, 6));
  const std::string command = fmt::format("cat {}; echo >> {}", scene.dir / "token", scene.dir / "runs");
  Process service(scene.restricted_service({"--set", "kafka.token_command=" + command}));
  ASSERT_TRUE(eventually([&] { return !scene.dir.read("runs").empty(); })) << service.err();
  scene.dir.write("token", scene.token);
  ASSERT_TRUE(eventually([&] { return scene.dir.read("runs").size() > 1; })) << service.err();
  scene.send(100);
  EXPECT_TRUE(scene.becomes_exact()) << service.err();
  EXPECT_EQ(service.stop(SIGTERM).status, 0);
  EXPECT_EQ(scene.dir.read("runs").size(), 2);
}

}  // namespace
}  // namespace freshet::testing
