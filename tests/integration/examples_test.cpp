#include <gmock/gmock.h>

#include <filesystem>

#include "tests/integration/page_commands.h"
#include "tests/support/test_kafka.h"

namespace freshet::testing {
namespace {

const std::filesystem::path kExamplesFolder = std::filesystem::path(FRESHET_SOURCE_DIR) / "examples";

Outcome run_examples(const TestTopics& topics, const std::string& heading) {
  return Process({"env", "-C", kExamplesFolder, "BROKERS=" + topics.access.brokers, "INPUT=" + topics.input,
                  "OUTPUT=" + topics.output, "DEAD_LETTERS=" + topics.dead_letters, "bash", "-euo", "pipefail", "-c",
                  page_commands(kExamplesFolder / "README.md", heading)})
      .wait();
}

TEST(Examples, WorkAsTheirPageSays) {
  const Outcome installed =
      Process({FRESHET_SOURCE_DIR "/scripts/install-packages", "kcat", "python3-confluent-kafka"}).wait();
  ASSERT_EQ(installed.status, 0) << installed.err;
  const TestTopics topics;
  topics.create(topics.input);
  const Outcome written = run_examples(topics, "Writing events");
  ASSERT_EQ(written.status, 0) << written.err;

  const ScratchDir dir;
  const Outcome served =
      run_freshet(Words{"run", "--until-end", "--state", dir / "state", "--set", "http.listen=off"} + topics.flags());
  ASSERT_EQ(served.status, 0) << served.err;

  const Outcome read = run_examples(topics, "Reading lists");
  ASSERT_EQ(read.status, 0) << read.err;
  EXPECT_THAT(read.out, ::testing::StartsWith("[\"lantern\"]\n[\"tent\", "));
  EXPECT_THAT(read.out, ::testing::ContainsRegex("item_neighbors:tent .*\"id\":\"stove\""));
  EXPECT_THAT(read.out, ::testing::Not(::testing::HasSubstr("\"map\"")));
  EXPECT_THAT(read.out, ::testing::HasSubstr("freshet.cause=bad_rating"));
}

TEST(Examples, ThePackagedConfigurationLoads) {
  const Outcome outcome =
      run_freshet({"replay", "-", "--config", FRESHET_SOURCE_DIR "/packaging/freshet.toml"}, "user,item\nann,tent\n");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

}  // namespace
}  // namespace freshet::testing
