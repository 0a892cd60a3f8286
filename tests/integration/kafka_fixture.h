#pragma once

#include <gmock/gmock.h>

#include <csignal>

#include "connectors/formats/event_json.h"
#include "tests/support/stream_check.h"
#include "tests/support/test_kafka.h"

namespace freshet::testing {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// A stream of events, topics of its own on a real broker, and `freshet run` between them.
struct KafkaScene {
  explicit KafkaScene(const std::string& brokers = shared_kafka()) : topics(brokers) {}

  static Words engine_flags() {
    Words flags = {"--set", "http.listen=off"};
    for (const auto& [name, value] : stream_settings())
      flags.insert(flags.end(), {"--set", std::string(name).append("=").append(value)});
    return flags;
  }
  Words service(const Words& more = {}, const std::string& state = "state") const {
    return freshet_command(Words{"run", "--state", dir / state} + topics.flags() + engine_flags() + more);
  }
  Outcome drain(const Words& more = {}, const std::string& state = "state") const {
    return Process(service(Words{"--until-end"} + more, state)).wait();
  }

  // These count the next events as sent.
  std::vector<StoredRecord> next_records(std::size_t count) {
    std::vector<StoredRecord> records;
    while (count-- > 0) {
      const Event& event = sent.emplace_back(events.at(sent.size()));
      records.push_back({event.user, encode_event(event)});
    }
    return records;
  }
  std::string next_log(std::size_t count) {
    std::string lines;
    for (const StoredRecord& record : next_records(count)) lines += record.value.value_or("") + "\n";
    return dir.write(std::to_string(sent.size()) + ".jsonl", lines);
  }
  void send(std::size_t count) {
    const Outcome outcome = run_freshet(Words{"send", next_log(count)} + topics.flags());
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  std::vector<std::string> differences() const { return topic_differences(topics.lists(), sent); }
  bool becomes_exact() const {
    return eventually([this] { return differences().empty(); });
  }
  ::testing::AssertionResult drains_exactly(const Words& more = {}, const std::string& state = "state") const {
    const Outcome outcome = drain(more, state);
    if (outcome.status != 0) return ::testing::AssertionFailure() << outcome.err;
    const std::vector<std::string> found = differences();
    return found.empty() ? ::testing::AssertionSuccess()
                         : ::testing::AssertionFailure() << ::testing::PrintToString(found);
  }
  // The number of records that the state has taken in, as of its last checkpoint; -1 if it has no trending list yet.
  std::int64_t stored_seq(const std::string& state = "state") const {
    const std::string out = run_freshet({"dump", "--state", dir / state, "--kind", "trending"}).out;
    const std::size_t at = out.find("\"seq\":");
    return at == std::string::npos ? -1 : std::stoll(out.substr(at + 6));
  }

  ScratchDir dir;
  TestTopics topics;
  std::vector<Event> events = churning_events(1, 6000, 150, 80);
  std::vector<Event> sent;
};

// The flag and the code with which a refusal ends.
inline Words acceptance_in(const Outcome& refusal) {
  std::istringstream words(refusal.err.substr(std::min(refusal.err.rfind("--accept-"), refusal.err.size())));
  Words acceptance(2);
  words >> acceptance[0] >> acceptance[1];
  return acceptance;
}

inline ::testing::AssertionResult is_refused(const Outcome& outcome, const Words& texts) {
  bool says_all = outcome.status == 1;
  for (const std::string& text : texts) says_all = says_all && outcome.err.find(text) != std::string::npos;
  return ::testing::AssertionResult(says_all) << "status " << outcome.status << ": " << outcome.err;
}

}  // namespace freshet::testing
