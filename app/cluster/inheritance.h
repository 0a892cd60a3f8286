#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "app/cluster/sharded_broker.h"
#include "app/cluster/topic_follower.h"
#include "app/pipeline.h"
#include "app/service/reject_log.h"
#include "app/settings.h"

namespace freshet {

// What former owners leave to a shard's new one. Each `step` does a little, and returns whether more can be done at
// once.

// Every key that they wrote is published again, so that one whose list or user has ceased to exist gets a tombstone.
class InheritedKeys {
 public:
  // Looks at the records of `gained.owned` that lie before `ends`, in the output and the models topic.
  InheritedKeys(ShardedBroker& broker, Ownership gained, Offsets ends);

  bool step(Pipeline& pipeline, Engine& engine);
  bool done() const { return reaches(follower_.positions(), ends_); }
  const Ownership& gained() const { return gained_; }
  const Offsets& ends() const { return ends_; }

 private:
  const std::string models_topic_;
  const Ownership gained_;
  const Offsets ends_;
  TopicFollower follower_;
  boost::unordered_flat_set<std::size_t> seen_;  // Hashes of keys.
};

// The bad records that this instance read while it did not write dead letters, and no other instance did.
class MissedLetters {
 public:
  MissedLetters(Broker& broker, const Settings& settings, const Offsets& from, const Offsets& to);

  bool step();
  bool done() const { return ranges_.empty(); }

 private:
  RecordDecoder decoder_;
  RejectLog rejects_;
  OffsetRanges ranges_;
  std::unique_ptr<TopicReader> reader_;
};

}  // namespace freshet
