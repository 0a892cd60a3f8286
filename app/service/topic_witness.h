#pragma once

#include <future>

#include "app/service/stored_progress.h"

namespace freshet {

using RecordMarks = std::map<Partition, RecordMark>;

// Reads marked records again, to see whether their topics still hold them. It never waits.
class MarkCheck {
 public:
  MarkCheck(Broker& broker, RecordMarks marks);

  // Takes what has arrived. True once every partition has answered. Throws FatalError.
  bool poll();
  bool has_answered(const Partition& partition) const { return !awaited_.contains(partition); }
  // Those that hold another record in a marked place. One that has aged out or was compacted away proves nothing.
  const std::set<std::string>& recreated_topics() const { return recreated_; }

 private:
  RecordMarks awaited_;
  std::unique_ptr<TopicReader> reader_;
  std::set<std::string> recreated_;
};

// Notices an input topic that is recreated, and refilled past the offsets that were read, while the service runs or
// stands still. A reader sees no error then, and goes on in the middle of the new topic.
//
// A partition's anchor moves up to its last record only once the old anchor was found again after that was read. So
// whenever the service stops, a stored anchor is of the old topic, and the next start notices too.
class TopicWitness {
 public:
  TopicWitness(Broker& broker, Time now) : broker_(broker), last_step_(now), last_check_(now) {}

  // Call it often, with the steady clock. Throws FatalError.
  void step(std::map<Partition, InputPosition>& positions, Time now);

 private:
  void begin_check(const std::map<Partition, InputPosition>& positions, Time now);

  Broker& broker_;
  Time last_step_, last_check_;
  bool has_cause_ = false;
  std::unique_ptr<MarkCheck> check_;
  RecordMarks next_anchors_;
  std::future<void> closing_;
};

}  // namespace freshet
