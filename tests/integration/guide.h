#pragma once

#include <boost/algorithm/string/replace.hpp>

#include "tests/integration/page_commands.h"
#include "tests/support/http_client.h"
#include "tests/support/process.h"
#include "tests/support/test_kafka.h"

namespace freshet::testing {

// Runs all commands of a guide in a folder of its own, with topics and a port of its own.
inline Outcome follow_guide(const std::string& page) {
  Outcome installed = Process({FRESHET_SOURCE_DIR "/scripts/install-packages", "curl", "jq", "python3"}).wait();
  if (installed.status != 0) return installed;
  const TestTopics topics;
  topics.create(topics.input);
  const ScratchDir dir;
  const std::filesystem::path clone = std::filesystem::absolute(FRESHET_SOURCE_DIR);
  std::filesystem::create_directory_symlink(clone / "examples", dir / "examples");
  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  std::string commands = page_commands(clone / page);
  boost::replace_all(commands, "localhost:9092", topics.access.brokers);
  boost::replace_all(commands, "localhost:8470", address);

  return Process({"env", "-C", dir / "", "PYTHONDONTWRITEBYTECODE=1", "FRESHET_HTTP_LISTEN=" + address,
                  "FRESHET_KAFKA_INPUT=" + topics.input, "FRESHET_KAFKA_OUTPUT=" + topics.output,
                  "FRESHET_KAFKA_DEAD_LETTERS=" + topics.dead_letters,
                  "FRESHET_KAFKA_GROUP=" + topics.access.settings.group, "bash", "-euo", "pipefail", "-c",
                  "PATH=$1:$PATH\ntrap 'jobs -p | xargs -r kill' EXIT\n" + commands, "guide",
                  std::filesystem::current_path()})
      .wait(std::chrono::minutes(5));
}

}  // namespace freshet::testing
