#pragma once

#include <set>

#include "connectors/kafka/broker.h"

namespace freshet {

// Reads partitions that are written in transactions. Reaching the end of such a partition may only mean that an open
// transaction is blocking the reader, so use `positions` to tell whether a record has been read. Not thread-safe.
class TopicFollower {
 public:
  TopicFollower(Broker& broker, Offsets starts);

  // Visits at most `most` records that have arrived. Returns whether more may be waiting.
  bool read(std::size_t most, const std::function<void(const TopicRecord&)>& visit);
  const Offsets& positions() const { return positions_; }
  // Whether the reader has reached the end of every partition at least once.
  bool saw_ends() const { return ended_.size() == positions_.size(); }

 private:
  Offsets positions_;
  std::set<Partition> ended_;
  std::unique_ptr<TopicReader> reader_;
};

}  // namespace freshet
