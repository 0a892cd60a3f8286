#pragma once

#include "app/cluster/sharded_broker.h"
#include "app/cluster/topic_follower.h"
#include "engine/engine.h"

namespace freshet {

// Carries the engine's ModelExchange over the models topic, in both directions. For the engine's thread.
class ModelsTopic {
 public:
  // Reads on from the last checkpoint, if that was taken in the cluster with this manifest's id.
  ModelsTopic(ShardedBroker& broker, Engine& engine, std::string cluster);

  // Writes what has changed in the owned shards, when that is due, and takes in the others' records. Returns whether
  // more of those have arrived.
  bool trade(const Ownership& ownership, bool backlog, Time now);

  const TopicFollower& follower() const { return follower_; }
  void save_progress(CheckpointMetadata& metadata) const;

 private:
  ShardedBroker& broker_;
  Engine& engine_;
  const std::string cluster_;
  TopicFollower follower_;
  std::optional<Time> last_share_;
};

}  // namespace freshet
