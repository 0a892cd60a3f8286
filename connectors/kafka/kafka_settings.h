#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

// docs/operations.md describes each.
struct KafkaSettings {
  std::vector<std::string> inputs = {"freshet.events"};
  std::string output = "freshet.output";
  std::string dead_letters = "freshet.dead-letters";
  std::string group = "freshet";
  // For the topics that Freshet creates.
  std::size_t partitions = 4;
  Time compaction_deadline = kDay;
  Time dead_letter_retention = 7 * kDay;
  // For librdkafka. These may be secrets, so the table takes them and never gives them back.
  SettingValues client;

  void bind(SettingTable& table);
};

// What every client needs to reach a cluster.
struct KafkaAccess {
  std::string brokers;
  KafkaSettings settings;
  std::size_t memory_bytes = 64 * kMiB;  // For all queues together.
};

}  // namespace freshet
