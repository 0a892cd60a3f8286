#pragma once

#include "connectors/kafka/cluster_transport.h"
#include "tests/unit/simulation/fake_kafka.h"

namespace freshet::testing {

// How often each fault struck, so that a test can tell that it did.
using Strikes = std::map<std::string, std::size_t>;

// Kafka's coordinators: the group's, which assigns the shards, and the one for transactions, which fences.
class FakeCoordinator {
 public:
  static constexpr Time kSession = 2 * kSecond, kTransactionTimeout = 10 * kSecond;

  struct Transaction {
    std::uint32_t shard = 0;
    Time deadline = 0;
    std::vector<std::pair<Partition, std::int64_t>> records;
  };

  // Adds the topic "shards".
  FakeCoordinator(FakeTopics& all_topics, Fate& shared_fate, std::uint32_t shards, PlantedFault fault, Strikes& counts);

  // Ends the sessions and transactions whose time is up, and completes a rebalance.
  void work();
  // No rebalance is under way, and none will come of a member that has fallen silent.
  bool is_at_rest() const;

  std::uint64_t new_id() { return ++last_id_; }
  // Joins, or stays. Returns the member's shards, or nothing during a rebalance.
  Assignment heartbeat(std::uint64_t member);
  void leave(std::uint64_t member);
  bool is_up_to_date(std::uint64_t member, const Assignment& heard) const {
    return members_.contains(member) && heard.generation == generation_;
  }

  // Aborts the shard's open transaction, and makes this the only writer that may write.
  void fence(std::uint32_t shard, std::uint64_t writer);
  bool may_write(std::uint32_t shard, std::uint64_t writer) const;
  // These return false if the writer is fenced.
  bool append(std::uint32_t shard, std::uint64_t writer, const Partition& partition, FakeTopics::Record record);
  bool commit(std::uint32_t shard, std::uint64_t writer);

  FakeTopics& topics;
  Fate& fate;
  Strikes& strikes;
  bool transactions_can_fail = true;

 private:
  struct Member {
    Time heard = 0;
    std::set<std::uint32_t> shards;
  };

  void begin_rebalance();
  void assign();
  bool admits(std::uint32_t shard, std::uint64_t writer);
  void end_transaction(std::uint64_t writer, bool commit);

  const PlantedFault fault_;
  std::uint64_t last_id_ = 0, generation_ = 0;
  std::map<std::uint64_t, Member> members_;
  std::optional<Time> rebalance_ends_;
  std::vector<std::uint64_t> writers_;                 // The current one of each shard.
  std::map<std::uint64_t, Transaction> transactions_;  // The open ones, by writer.
};

// One process's connection. What real clients do on threads of their own happens in `work`, so a process that is not
// given that call is paused: its session runs out, and its writers keep their records.
class FakeTransport final : public ClusterTransport {
 public:
  explicit FakeTransport(FakeCoordinator& coordinator)
      : coordinator_(coordinator), broker_(coordinator.topics, coordinator.fate, PlantedFault::kNone) {}

  void work();
  // From here on it tells Kafka nothing, not even that it leaves.
  void kill() { killed_ = true; }
  // It knows the group's present assignment, and none of its writers is fenced without knowing.
  bool is_up_to_date() const;

  const ClusterTopics& topics() const override { return names_; }
  Broker& broker() override { return broker_; }
  void announce(std::string_view key, std::string_view value) override;
  std::size_t poll_announcements() override { return 0; }
  std::unique_ptr<ShardGroup> join_group() override;
  std::unique_ptr<ShardWriter> open_writer(std::uint32_t shard) override;

 private:
  class Group;
  class Writer;

  const ClusterTopics names_{.output = "out", .shards = "shards"};
  FakeCoordinator& coordinator_;
  FakeBroker broker_;
  Group* group_ = nullptr;
  std::map<std::uint32_t, Writer*> writers_;
  bool killed_ = false;
};

}  // namespace freshet::testing
