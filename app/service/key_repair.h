#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "app/pipeline/pipeline.h"
#include "connectors/kafka/broker.h"

namespace freshet {

// Nothing if it is no key of Freshet's.
std::optional<ListKey> list_key_of(std::string_view key);

// Goes through records that this state cannot vouch for, as after a crash or a takeover, and publishes each of their
// keys again: with its list as it is now, or with a tombstone. For the engine's thread.
class KeyRepair {
 public:
  struct Scope {
    OffsetRanges ranges;  // Not empty.
    // Then a reader that finds an end may only be held back by an open transaction, and waits.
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
  // Moves past the record, and returns whether it is one of the scope.
  bool advance(const TopicRecord& record);
  bool is_new(std::string_view key);

  Scope scope_;
  std::unique_ptr<TopicReader> reader_;
  boost::unordered_flat_set<std::size_t> seen_;  // Hashes of keys.
};

}  // namespace freshet
