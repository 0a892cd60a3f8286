#pragma once

#include "app/cluster/charter.h"
#include "app/cluster/sharded_broker.h"

namespace freshet {

// What a shard's owner last said about it.
struct ShardReport {
  std::string owner;
  Offsets input;                    // How far it had read. Its lists are about that fresh.
  Offsets letters;                  // Of shard 0: the records before these offsets have their dead letters.
  bool has_shared_vectors = false;  // The models topic has them all, and not only those that have changed.
  Time time = 0;
};

// The shards topic, as far as it has been read: the cluster's charter, and a report on each shard.
class Ledger {
 public:
  // Waits until it knows the charter, which is `own` if the cluster is new. Throws FatalError if `own` does not fit.
  Ledger(ShardedBroker& broker, std::size_t shards, const Charter& own);

  void read();
  void write(Shard shard, const ShardReport& report);

  const Charter& charter() const { return *charter_; }
  const std::vector<ShardReport>& reports() const { return reports_; }
  // The furthest that any owner had read.
  Offsets furthest_input() const;
  const Offsets& positions() const { return follower_.positions(); }

 private:
  ShardedBroker& broker_;
  TopicFollower follower_;
  std::optional<Charter> charter_;
  std::vector<ShardReport> reports_;
};

}  // namespace freshet
