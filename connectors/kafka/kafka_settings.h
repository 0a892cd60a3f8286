#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

// Where the tokens for an OAUTHBEARER login come from; at most one is given.
struct TokenSource {
  std::string command, file;

  bool is_given() const { return !command.empty() || !file.empty(); }
};

// docs/settings.md describes each.
struct KafkaSettings {
  std::vector<std::string> inputs = {"freshet.events"};
  std::string items;  // The catalogue's topic, if there is one.
  std::string output = "freshet.output";
  std::string dead_letters = "freshet.dead-letters";
  std::string group = "freshet";
  // For the topics that Freshet creates.
  std::size_t partitions = 4;
  Time compaction_deadline = kDay;
  Time dead_letter_retention = 7 * kDay;
  // These may hold secrets, so the table takes them and never gives them back.
  SettingValues client;  // For librdkafka.
  TokenSource token;

  void bind(SettingTable& table);
  // All that the service reads: the inputs, and the catalogue.
  std::vector<std::string> followed() const;
};

// Whether it has only the characters that a topic's name may have.
bool is_kafka_name(std::string_view text);

// What every client needs to reach a cluster.
struct KafkaAccess {
  std::string brokers;
  KafkaSettings settings;
  std::size_t memory_bytes = 64 * kMiB;  // For all queues together.

  // Less the kafka.client.* settings that users give for other kinds of client, and that would upset this one.
  KafkaAccess without(std::initializer_list<const char*> properties) const;
};

}  // namespace freshet
