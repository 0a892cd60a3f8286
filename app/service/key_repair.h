#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "app/pipeline/pipeline.h"
#include "connectors/kafka/broker.h"

namespace freshet {

// Parses an output record's key. Returns nullopt if Freshet does not write such keys.
std::optional<ListKey> list_key_of(std::string_view key);

// Reads output records that may not match this state, as after a crash or a takeover, and publishes each of their keys
// again, with its current list or with a tombstone. Use it only on the engine's thread.
class KeyRepair {
 public:
  struct Scope {
    OffsetRanges ranges;  // Must not be empty.
    // If true, a partition's apparent end may be only an open transaction, so the repair keeps waiting there.
    bool transactional = false;
    std::function<bool(const TopicRecord&)> selects = [](const TopicRecord&) { return true; };
  };
  KeyRepair(Broker& broker, Scope scope);

  struct Step {
    std::size_t lists = 0;
    bool more_have_arrived = false;
  };
  Step step(Pipeline& pipeline, std::size_t most_lists);

  bool done() const { return scope_.ranges.empty(); }
  const OffsetRanges& remaining() const { return scope_.ranges; }

 private:
  // Moves past the record, and returns whether it lies within the scope's ranges.
  bool advance(const TopicRecord& record);
  bool is_new(std::string_view key);

  Scope scope_;
  std::unique_ptr<TopicReader> reader_;
  boost::unordered_flat_set<std::size_t> seen_;  // Hashes of keys.
};

}  // namespace freshet
