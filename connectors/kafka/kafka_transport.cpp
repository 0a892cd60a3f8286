#include "connectors/kafka/kafka_transport.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "connectors/kafka/cluster.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/shard_group.h"
#include "connectors/kafka/shard_writer.h"
#include "engine/base/errors.h"
#include "engine/base/stable_hash.h"

namespace freshet {
namespace {

// The same for each process that opens one state in turn. The boot's id tells apart machines that were cloned.
std::string instance_id_of(const std::string& holder) {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return fmt::format("freshet-{:016x}", stable_hash(boot + holder));
}

class KafkaTransport final : public ClusterTransport {
 public:
  KafkaTransport(const KafkaAccess& access, const ClusterOptions& cluster, std::string instance, BrokerOptions options)
      : access_(access),
        cluster_(cluster),
        instance_(std::move(instance)),
        options_(std::move(options)),
        topics_{.output = access.settings.output,
                .shards = fmt::format("{}.{}.shards", access.settings.output, cluster.name)},
        broker_(connect_broker(access, options_)),
        announcer_(access, 4 * kMiB, options_.blocked, options_.event_fd) {
    KafkaShardWriter::check_settings(access_, writer_options(0));
    create_shards_topic();
    announcer_.prepare(topics_.shards);
  }

  const ClusterTopics& topics() const override { return topics_; }
  Broker& broker() override { return *broker_; }

  void announce(std::string_view key, std::string_view value) override { announcer_.send(topics_.shards, key, value); }
  std::size_t poll_announcements() override {
    announcer_.poll(0);
    return announcer_.unacknowledged();
  }

  // The group is not kafka.group itself, which takes offsets from outside only while it has no members.
  std::unique_ptr<ShardGroup> join_group() override {
    return std::make_unique<KafkaShardGroup>(access_, fmt::format("{}.{}", access_.settings.group, topics_.shards),
                                             instance_, topics_.shards, cluster_.session, options_.event_fd);
  }

  std::unique_ptr<ShardWriter> open_writer(std::uint32_t shard) override {
    return std::make_unique<KafkaShardWriter>(access_, writer_options(shard));
  }

 private:
  // The writers take the place, and the memory, of the broker's producer, which is left with the dead letters.
  KafkaShardWriter::Options writer_options(std::uint32_t shard) const {
    return {.topics = topics_,
            .shard = shard,
            .memory_bytes = std::max(access_.memory_bytes * 3 / 8 / cluster_.shards, 2 * kMiB),
            .event_fd = options_.event_fd,
            .blocked = options_.blocked,
            .list_headers = list_headers(access_.settings)};
  }

  void create_shards_topic() const {
    KafkaAccess access = access_;
    access.settings.partitions = cluster_.shards;
    Cluster kafka(access, access.settings.group, options_.wait);
    // Only closed segments are compacted, and a new instance reads the whole topic.
    kafka.create(topics_.shards, {{"cleanup.policy", "compact"}},
                 {{"segment.ms", config_milliseconds(kHour), "A new instance may have more to read"}});
    if (const int partitions = kafka.partitions(topics_.shards); partitions != static_cast<int>(cluster_.shards)) {
      throw FatalError(
          fmt::format("cluster.shards is {}, but the topic {} was made for {}. Set it to that; or, to change it, stop "
                      "every instance and start them with a new cluster.name",
                      cluster_.shards, topics_.shards, partitions));
    }
    kafka.require_compaction(topics_.shards, "what the cluster knows would age out of it. Set cleanup.policy=compact");
  }

  const KafkaAccess access_;
  const ClusterOptions cluster_;
  const std::string instance_;
  const BrokerOptions options_;
  const ClusterTopics topics_;
  const std::unique_ptr<Broker> broker_;
  KafkaProducer announcer_;
};

}  // namespace

std::unique_ptr<ClusterTransport> connect_cluster(const KafkaAccess& access, const ClusterOptions& cluster,
                                                  BrokerOptions options) {
  std::string instance = instance_id_of(options.holder);
  options.holder = fmt::format("the cluster '{}' of the group {}", cluster.name, access.settings.group);
  options.holder_is_cluster = true;
  return std::make_unique<KafkaTransport>(access, cluster, std::move(instance), std::move(options));
}

}  // namespace freshet
