#pragma once

#include <future>

#include "app/service/stored_progress.h"

namespace freshet {

using RecordMarks = std::map<Partition, RecordMark>;

// Reads marked records again, to see whether their topics still hold them. It never blocks.
class MarkCheck {
 public:
  MarkCheck(Broker& broker, RecordMarks marks);

  // Processes the records that have arrived, and returns true once every partition has answered. Throws FatalError.
  bool poll();
  bool has_answered(const Partition& partition) const { return !awaited_.contains(partition); }
  // Returns the topics that hold a different record at a marked offset. A record that has aged out or was compacted
  // away proves nothing.
  const std::set<std::string>& recreated_topics() const { return recreated_; }

 private:
  RecordMarks awaited_;
  std::unique_ptr<TopicReader> reader_;
  std::set<std::string> recreated_;
};

// Detects an input topic that is recreated and refilled past the offsets already read, while the service is running or
// suspended. Kafka's consumer sees no error then, and would continue in the middle of the new topic.
//
// A partition's anchor moves up to its last record only if the old anchor was found again after that record was read.
// So whenever the service stops, the stored anchor belongs to the old topic, and the next start detects the change too.
class RecreationDetector {
 public:
  RecreationDetector(Broker& broker, Time now) : broker_(broker), last_step_(now), last_check_(now) {}

  // Call this often, with the steady clock's time. Throws FatalError if a topic was recreated.
  void step(std::map<Partition, InputPosition>& positions, Time now);

 private:
  void begin_check(const std::map<Partition, InputPosition>& positions, Time now);

  Broker& broker_;
  Time last_step_, last_check_;
  bool is_suspicious_ = false;
  std::unique_ptr<MarkCheck> check_;
  RecordMarks next_anchors_;
  std::future<void> closing_;
};

}  // namespace freshet
