#pragma once

#include "app/cluster/cluster_manifest.h"
#include "app/cluster/sharded_broker.h"
#include "app/cluster/topic_follower.h"

namespace freshet {

// What a shard's owner last said about it, for its successor.
struct ShardProgress {
  std::string owner;
  Offsets input;         // How far it had read. Its lists are about that fresh.
  Offsets dead_letters;  // Of shard 0: the bad records before these offsets have theirs.
  Time time = 0;         // The record's timestamp.
};

// What all instances serve. The last that any of them announced holds.
struct AgreedScenarios {
  SettingValues settings;
  std::map<std::string, Time> experiment_starts;
};

// The shards topic, as far as it has been read: the cluster's manifest, its scenarios and each shard's progress, as
// JSON. For the engine's thread.
class ShardsTopic {
 public:
  // Waits until it knows the manifest, which is `own` if the cluster is new. Throws FatalError if `own` does not fit.
  ShardsTopic(ShardedBroker& broker, const ClusterManifest& own);

  // Throws FatalError for a record that this release does not write.
  void read();
  void write(Shard shard, const ShardProgress& progress);
  void announce(const AgreedScenarios& scenarios);
  // The last that were read, unless they have been taken.
  std::optional<AgreedScenarios> take_scenarios() { return std::exchange(scenarios_, std::nullopt); }

  const ClusterManifest& manifest() const { return manifest_; }
  const ShardProgress& progress_of(Shard shard) const { return progress_.at(shard); }
  // The furthest that any owner had read.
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
