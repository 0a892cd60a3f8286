#pragma once

#include "engine/events/event.h"

namespace freshet {

// Roughly. Events in a row may share it.
std::size_t memory_of(const AttributeValues& context);

// Tells a source when a batch is full: by its records, or by its memory where they are large or hold many events each.
// It does not depend on the `memory` setting, since the size of a round shows in the lists.
class BatchLimit {
 public:
  explicit BatchLimit(std::size_t max_records) : max_records_(max_records) {}

  // The batch must only grow between two calls.
  bool has_room(const Batch& batch);

 private:
  const std::size_t max_records_;
  std::size_t measured_events_ = 0, bytes_ = 0;
};

// Where events come from. A source reports or dead-letters its own bad records. For one thread at a time.
class Source {
 public:
  virtual ~Source() = default;
  // Refills the batch with the next records, within a BatchLimit. A finite source fills it unless it ends, and
  // gives no record at its end; a live one gives what has arrived.
  virtual void read(Batch& batch, std::size_t max_records) = 0;
  // Whether a live source is so far behind that the lists of the last batch would be out of date at once.
  virtual bool has_backlog() const { return false; }
};

}  // namespace freshet
