#pragma once

#include <mutex>
#include <thread>

#include "connectors/kafka/client.h"
#include "connectors/kafka/cluster_transport.h"

namespace freshet {

// A ShardGroup on a consumer group, whose coordinator assigns a topic's partitions. It reads no record, and keeps its
// session on a thread of its own, so that a long round does not end it. A process that has the `instance` of a
// killed one takes its place and its shards at once.
class KafkaShardGroup final : public ShardGroup {
 public:
  KafkaShardGroup(const KafkaAccess& access, const std::string& group, const std::string& instance,
                  const std::string& topic, Time session, int event_fd);

  Assignment assignment() const override;

 private:
  void run(const std::stop_token& stop);
  void serve();

  const std::string group_;
  const int event_fd_;
  KafkaClient client_;
  KafkaQueue events_;
  mutable std::mutex mutex_;
  Assignment assignment_;
  std::string failure_;
  std::jthread thread_;
};

}  // namespace freshet
