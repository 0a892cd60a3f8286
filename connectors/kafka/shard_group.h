#pragma once

#include <mutex>
#include <set>
#include <thread>

#include "connectors/kafka/client.h"

namespace freshet {

// Membership of a consumer group, whose coordinator deals out a topic's partitions. It reads no record, and keeps its
// session on a thread of its own. Destroying it leaves the group.
class ShardGroup {
 public:
  ShardGroup(const KafkaAccess& access, const std::string& group, const std::string& topic, Time session, int event_fd);

  struct Deal {
    std::uint64_t number = 0;                           // Grows with each change.
    std::optional<std::set<std::uint32_t>> partitions;  // Nothing while the group is being dealt to.
  };
  // Throws FatalError if Kafka will not have this member.
  Deal deal() const;

 private:
  void run(const std::stop_token& stop);
  void serve();

  const std::string group_;
  const int event_fd_;
  KafkaClient client_;
  KafkaQueue events_;
  mutable std::mutex mutex_;
  Deal deal_;
  std::string failure_;
  std::jthread thread_;
};

}  // namespace freshet
