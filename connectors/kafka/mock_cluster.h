#pragma once

#include <memory>

#include "connectors/kafka/kafka_settings.h"

struct rd_kafka_mock_cluster_s;

namespace freshet {

class KafkaClient;

// librdkafka's broker in memory, on a random loopback port, with the topics of the settings. Each partition
// keeps only its newest 5 MiB, so a sender must not run further ahead than that. It neither compacts nor describes
// topics, so a service on it needs `accept_uncompacted`; and it finds no offset by time. It serves from threads of its
// own.
class MockCluster {
 public:
  explicit MockCluster(const KafkaSettings& settings);
  ~MockCluster();

  const KafkaAccess& access() const { return access_; }
  // For the rd_kafka_mock_* calls that inject faults.
  rd_kafka_mock_cluster_s* get() const { return cluster_; }

 private:
  std::unique_ptr<KafkaClient> host_;
  rd_kafka_mock_cluster_s* cluster_ = nullptr;
  KafkaAccess access_;
};

}  // namespace freshet
