#pragma once

#include "app/pipeline/pipeline.h"
#include "app/service/topic_source.h"

namespace freshet {

// The service's interface to the cluster that it is part of. Use it only on the engine's thread.
class Membership {
 public:
  virtual ~Membership() = default;

  // `source` feeds the engine from now on. Throws FatalError if this instance does not match the cluster.
  virtual void start(const TopicSource& source) = 0;
  // Called before each round. Returns whether it has more to do at once.
  virtual bool step(Pipeline& pipeline, Time now) = 0;
  // Applies these scenarios to the engine and announces them to the other instances. It may throw UsageError, and then
  // changes nothing.
  virtual void reconfigure(const SettingValues& scenarios) = 0;
  // Whether the instance owns all of its assigned shards, and has no cluster work pending.
  virtual bool settled() const = 0;
  virtual void save_progress(CheckpointMetadata& metadata) const = 0;
  virtual std::vector<ShardStatus> status() const = 0;
};

}  // namespace freshet
