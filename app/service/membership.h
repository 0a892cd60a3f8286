#pragma once

#include "app/pipeline/pipeline.h"
#include "app/service/topic_source.h"

namespace freshet {

// All that the service knows of being one instance among several. For the engine's thread.
class Membership {
 public:
  virtual ~Membership() = default;

  // `source` feeds the engine from now on. Throws FatalError if this instance does not fit.
  virtual void start(const TopicSource& source) = 0;
  // Before each round. Returns whether it has more to do at once.
  virtual bool step(Pipeline& pipeline, Time now) = 0;
  // Gives the engine these scenarios, and the other instances too. Throws UsageError, with nothing changed.
  virtual void reconfigure(const SettingValues& scenarios) = 0;
  // It owns what it was assigned, and nothing of its own waits.
  virtual bool settled() const = 0;
  virtual void save_progress(CheckpointMetadata& metadata) const = 0;
  virtual std::vector<ShardStatus> status() const = 0;
};

}  // namespace freshet
