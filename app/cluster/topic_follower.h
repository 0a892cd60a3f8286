#pragma once

#include <set>

#include "connectors/kafka/broker.h"

namespace freshet {

// Reads partitions that are written in transactions. There, an end only means that an open transaction holds the
// reader back, so whether it has read something is told by its positions. For one thread.
class TopicFollower {
 public:
  TopicFollower(Broker& broker, Offsets starts);

  // Visits at most `most` records that have arrived. Returns whether more have.
  bool read(std::size_t most, const std::function<void(const TopicRecord&)>& visit);
  const Offsets& positions() const { return positions_; }
  // Each partition has been read as far as was possible, at least once.
  bool saw_ends() const { return ended_.size() == positions_.size(); }

 private:
  Offsets positions_;
  std::set<Partition> ended_;
  std::unique_ptr<TopicReader> reader_;
};

}  // namespace freshet
