#pragma once

#include <set>

#include "connectors/kafka/broker.h"

// What an instance of a cluster needs of Kafka beyond a Broker, so that a simulation can stand in for the group's
// coordinator and for transactions. One thread makes all calls.

namespace freshet {

struct Assignment {
  std::uint64_t generation = 0;                   // Grows with each change.
  std::optional<std::set<std::uint32_t>> shards;  // Nothing during a rebalance.
};

// Membership of the group whose coordinator assigns the shards. Destroying it leaves the group.
class ShardGroup {
 public:
  virtual ~ShardGroup() = default;
  // As last heard, which after a pause may be long out of date. Throws FatalError if Kafka will not have this member.
  virtual Assignment assignment() const = 0;
};

enum class ShardTopic : std::uint8_t { kOutput, kShards };

// Writes one shard's records in transactions. It begins by fencing: from then on Kafka commits nothing more of any
// earlier writer of the shard.
class ShardWriter {
 public:
  // kLost is for good: another writer has fenced this one, or a transaction failed. What was not committed is gone.
  enum class State : std::uint8_t { kFencing, kWriting, kLost };

  virtual ~ShardWriter() = default;
  // Throws FatalError for a refusal that a new writer would meet too.
  virtual State state() const = 0;
  virtual std::string cause_of_loss() const = 0;
  // Once it is writing: all that earlier writers committed lies before these offsets.
  virtual Offsets ends_at_start() const = 0;

  // The output is partitioned by key, the shards topic by shard. No record is committed before an earlier one.
  virtual void send(ShardTopic topic, std::string_view key, std::optional<std::string_view> value) = 0;
  // In a backlog prompt lists are worth little, so transactions are fewer and larger.
  virtual void set_backlog(bool backlog) = 0;
  virtual std::size_t uncommitted() const = 0;
  virtual bool congested() const = 0;
};

// `shards` has one partition for each shard.
struct ClusterTopics {
  std::string output, shards;

  const std::string& name_of(ShardTopic topic) const { return topic == ShardTopic::kOutput ? output : shards; }
};

// One instance's connection to its cluster. It outlives what it hands out.
class ClusterTransport {
 public:
  virtual ~ClusterTransport() = default;
  virtual const ClusterTopics& topics() const = 0;
  // For reading, and for dead letters.
  virtual Broker& broker() = 0;
  // Writes to the shards topic outside any transaction, and does not wait.
  virtual void announce(std::string_view key, std::string_view value) = 0;
  // Returns how many of those are still unacknowledged. Throws FatalError if one was refused.
  virtual std::size_t poll_announcements() = 0;
  virtual std::unique_ptr<ShardGroup> join_group() = 0;
  virtual std::unique_ptr<ShardWriter> open_writer(std::uint32_t shard) = 0;
};

}  // namespace freshet
