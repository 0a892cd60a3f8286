#pragma once

#include "app/cluster/cluster_settings.h"
#include "connectors/kafka/kafka_broker.h"
#include "engine/ownership.h"

namespace freshet {

class ShardGroup;
class ShardWriter;

// Kafka for one instance of a cluster. Each list goes out through the writer of its shard, and none is reported as
// delivered. The two topics of the cluster have one partition for each shard, which only its writer writes to.
class ShardedBroker final : public Broker {
 public:
  // Creates the cluster's topics. Throws FatalError if they were made for another number of shards.
  ShardedBroker(const KafkaAccess& access, const ClusterSettings& settings, const BrokerOptions& options);
  ~ShardedBroker() override;

  const std::string& shards_topic() const { return shards_topic_; }
  const std::string& models_topic() const { return models_topic_; }
  // Writes to the shards topic outside any transaction, and waits. For starting up.
  void announce(std::string_view key, std::string_view value);

  // Until it is destroyed.
  void join_group();
  const ShardGroup* group() const { return group_.get(); }

  // Fences the shard's former writer. Records for a shard without a writer are dropped.
  void open_writer(Shard shard);
  void close_writer(Shard shard);
  const ShardWriter& writer(Shard shard) const { return *writers_.at(shard); }
  void set_behind(bool behind);
  void share(const SharedRecord& record);
  void report(Shard shard, std::string_view key, std::string_view value);

  // Otherwise dead letters are dropped.
  void write_letters(bool on) { writes_letters_ = on; }
  std::uint64_t letters_written() const { return letters_written_; }
  bool letters_acknowledged() const { return plain_->unacknowledged() == 0; }

  void publish(std::string_view key, std::optional<std::string_view> value) override;
  void dead_letter(const DeadLetter& letter) override;
  void poll(const Delivered& delivered) override;
  std::size_t unacknowledged() const override;
  bool congested() const override;

  std::string cluster_id() override { return plain_->cluster_id(); }
  OffsetRanges extents(const std::string& topic) override { return plain_->extents(topic); }
  Offsets offsets_at(const std::string& topic, Time time) override { return plain_->offsets_at(topic, time); }
  bool reachable() const override { return plain_->reachable(); }
  void pause() override { plain_->pause(); }
  std::unique_ptr<PartitionReaders> follow_input(const OffsetRanges& ranges) override {
    return plain_->follow_input(ranges);
  }
  std::unique_ptr<TopicReader> look_up(const OffsetRanges& ranges) override { return plain_->look_up(ranges); }
  std::vector<Partition> input_partitions() override { return plain_->input_partitions(); }
  void commit_offsets(const Offsets& offsets) override { plain_->commit_offsets(offsets); }

 private:
  void create_topics();

  const KafkaAccess access_;
  const ClusterSettings settings_;
  BrokerOptions options_;
  const std::string shards_topic_, models_topic_, group_name_;
  const Ownership layout_;
  std::unique_ptr<Broker> plain_;
  std::unique_ptr<ShardGroup> group_;
  std::map<Shard, std::unique_ptr<ShardWriter>> writers_;
  bool writes_letters_ = false;
  std::uint64_t letters_written_ = 0;
};

}  // namespace freshet
