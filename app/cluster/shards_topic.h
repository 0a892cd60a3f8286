#pragma once

#include "app/cluster/cluster_manifest.h"
#include "app/cluster/sharded_broker.h"
#include "app/cluster/topic_follower.h"

namespace freshet {

// The last report of a shard's owner, which the next owner reads.
struct ShardProgress {
  std::string owner;
  Offsets input;         // How far the owner had read. The shard's lists are about that fresh.
  Offsets dead_letters;  // For shard 0 only: bad records before these offsets have dead letters.
  Time time = 0;         // The record's timestamp.
};

// The scenarios that all instances serve. The latest announcement from any instance wins.
struct AgreedScenarios {
  SettingValues settings;
  std::map<std::string, Time> experiment_starts;
};

// Reads and writes the shards topic, whose JSON records hold the cluster's manifest, its scenarios and each shard's
// progress. Use it only on the engine's thread.
class ShardsTopic {
 public:
  // Blocks until the manifest is known, and writes `own` if the cluster is new. Throws FatalError if `own` does not
  // match the cluster's manifest.
  ShardsTopic(ShardedBroker& broker, const ClusterManifest& own);

  // Throws FatalError for a record that this release does not write.
  void read();
  void write(Shard shard, const ShardProgress& progress);
  void announce(const AgreedScenarios& scenarios);
  // Returns the latest scenarios that were read since the previous call, if any.
  std::optional<AgreedScenarios> take_scenarios() { return std::exchange(scenarios_, std::nullopt); }

  const ClusterManifest& manifest() const { return manifest_; }
  const ShardProgress& progress_of(Shard shard) const { return progress_.at(shard); }
  // Returns, for each input partition, the furthest offset that any owner has reported.
  Offsets furthest_input() const;
  const Offsets& positions() const { return follower_.positions(); }

 private:
  bool knows_manifest() const { return !manifest_.id.empty(); }
  bool take(const TopicRecord& record);

  ShardedBroker& broker_;
  TopicFollower follower_;
  ClusterManifest manifest_;
  std::optional<AgreedScenarios> scenarios_;
  std::vector<ShardProgress> progress_;
};

}  // namespace freshet
