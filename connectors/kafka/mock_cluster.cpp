#include "connectors/kafka/mock_cluster.h"

#include "connectors/kafka/client.h"

// It needs rdkafka.h before it.
#include <librdkafka/rdkafka_mock.h>

namespace freshet {

MockCluster::MockCluster(const KafkaSettings& settings) {
  // With this property the client ignores its address and starts a cluster of its own.
  host_ =
      std::make_unique<KafkaClient>(KafkaAccess{.brokers = "127.0.0.1"}, SettingValues{{"test.mock.num.brokers", "1"}},
                                    [](const rd_kafka_message_t&) {});
  cluster_ = rd_kafka_handle_mock_cluster(host_->get());
  access_ = {.brokers = rd_kafka_mock_cluster_bootstraps(cluster_), .settings = settings};
  // It takes no TLS and no logins, and holds an empty fetch for the whole wait even if records arrive.
  access_.settings.client = {{"fetch.wait.max.ms", "10"}};
  access_.settings.token = {};
  std::vector<std::string> topics = settings.followed();
  topics.insert(topics.end(), {settings.output, settings.dead_letters});
  for (const std::string& topic : topics)
    rd_kafka_mock_topic_create(cluster_, topic.c_str(), static_cast<int>(settings.partitions), 1);
}

MockCluster::~MockCluster() = default;

}  // namespace freshet
