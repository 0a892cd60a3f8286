#pragma once

#include "connectors/kafka/cluster_transport.h"
#include "connectors/kafka/kafka_broker.h"

namespace freshet {

struct ClusterOptions {
  std::string name;
  std::size_t shards = 1;
  Time session = 0;
};

// As `connect_broker`, with a lease that the cluster's instances share, and then creates the cluster's topics. Throws
// FatalError if they were made for another number of shards.
std::unique_ptr<ClusterTransport> connect_cluster(const KafkaAccess& access, const ClusterOptions& cluster,
                                                  BrokerOptions options);

}  // namespace freshet
