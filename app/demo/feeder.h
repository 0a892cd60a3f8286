#pragma once

#include <deque>

#include "connectors/kafka/event_producer.h"

namespace freshet {

// Sends events to the embedded broker, which drops old records when a partition is full. `has_room` tells whether more
// can be sent without losing unread ones. Not thread-safe.
class Feeder {
 public:
  Feeder(const KafkaAccess& access, const InputSettings& input) : producer_(access, input), input_(input) {}

  // Call this only while `has_room` is true.
  void send(const Event& event);
  void flush() { producer_.flush(); }
  void note_read(std::uint64_t records);
  bool has_room() const { return unread_bytes_ < kMostUnreadBytes; }
  std::uint64_t sent() const { return sent_; }

 private:
  // A partition keeps 5 MiB, and all records may go to the same partition. This limit leaves room for one more record
  // of any size.
  static constexpr std::size_t kMostUnreadBytes = 3 * kMiB;

  EventProducer producer_;
  InputSettings input_;
  std::uint64_t sent_ = 0;
  std::deque<std::size_t> unread_sizes_;
  std::size_t unread_bytes_ = 0;
};

}  // namespace freshet
