#pragma once

#include "connectors/kafka/broker.h"
#include "connectors/kafka/kafka_settings.h"
#include "connectors/kafka/patience.h"

namespace freshet {

struct BrokerOptions {
  // Names the state, for the lease on the output topic. No two live processes may share it.
  std::string holder;
  bool holder_is_cluster = false;  // Then all its instances do share it.
  bool accept_uncompacted = false;
  // Signalled when there may be something to read or to poll for.
  int event_fd = -1;
  Patience wait;  // While starting up.
  // Called again and again while a call of the Broker blocks. It may throw to give up.
  std::function<void()> blocked;
};

// Those of every record in the output topic.
RecordHeaders list_headers(const KafkaSettings& settings);

// Waits for the input topics, creates the other two, and takes the lease on the output. From then on a thread keeps
// the lease, commits offsets and watches the topics; what it finds wrong is thrown by Broker::poll.
std::unique_ptr<Broker> connect_broker(const KafkaAccess& access, const BrokerOptions& options);

}  // namespace freshet
