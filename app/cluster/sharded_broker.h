#pragma once

#include "connectors/kafka/cluster_transport.h"
#include "engine/publishing/ownership.h"

namespace freshet {

// The Broker of one instance of a cluster. It hides the shards from the service: each list is sent through its shard's
// writer, and `poll` never reports deliveries. Use it only on the engine's thread.
class ShardedBroker final : public Broker {
 public:
  ShardedBroker(std::unique_ptr<ClusterTransport> transport, std::size_t shards);

  Shard shards() const { return layout_.shards; }
  Shard shard_of(ListKind kind, std::string_view id) const { return layout_.shard_of(kind, id); }
  const ClusterTopics& topics() const { return transport_->topics(); }
  void announce(std::string_view key, std::string_view value);

  // Joins the consumer group. The destructor leaves the group, after the writers have closed.
  void join_group();
  Assignment assignment() const { return group_->assignment(); }

  // Fences the shard's former writer. Lists of a shard without a writer are dropped.
  void open_writer(Shard shard);
  void close_writer(Shard shard) { writers_.erase(shard); }
  ShardWriter& writer(Shard shard) const { return *writers_.at(shard); }
  void set_backlog(bool backlog);

  // While this is off, dead letters are dropped.
  void write_dead_letters(bool on) { writes_dead_letters_ = on; }
  std::uint64_t dead_letters_written() const { return dead_letters_written_; }
  bool dead_letters_acknowledged() const { return plain_.unacknowledged() == 0; }

  void publish(std::string_view key, std::optional<std::string_view> value) override;
  void dead_letter(const DeadLetter& letter) override;
  void poll(const Delivered& delivered) override;
  std::size_t unacknowledged() const override;
  bool congested() const override;

  std::string cluster_id() override { return plain_.cluster_id(); }
  OffsetRanges extents(const std::string& topic) override { return plain_.extents(topic); }
  Offsets offsets_at(const std::string& topic, Time time) override { return plain_.offsets_at(topic, time); }
  bool reachable() const override { return plain_.reachable(); }
  void pause() override { plain_.pause(); }
  std::unique_ptr<PartitionReaders> follow_input(const OffsetRanges& ranges) override {
    return plain_.follow_input(ranges);
  }
  std::unique_ptr<TopicReader> look_up(const OffsetRanges& ranges) override { return plain_.look_up(ranges); }
  std::unique_ptr<TopicReader> look_up_uncommitted(const OffsetRanges& ranges) override {
    return plain_.look_up_uncommitted(ranges);
  }
  std::vector<Partition> input_partitions() override { return plain_.input_partitions(); }
  void commit_offsets(const Offsets& offsets) override { plain_.commit_offsets(offsets); }

 private:
  const std::unique_ptr<ClusterTransport> transport_;
  Broker& plain_;
  const Ownership layout_;
  std::unique_ptr<ShardGroup> group_;
  std::map<Shard, std::unique_ptr<ShardWriter>> writers_;
  std::size_t unacknowledged_announcements_ = 0;
  bool writes_dead_letters_ = false;
  std::uint64_t dead_letters_written_ = 0;
};

}  // namespace freshet
