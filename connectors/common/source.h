#pragma once

#include "engine/events/event.h"

namespace freshet {

// Where events come from. A source reports or dead-letters its own bad records. For one thread at a time.
class Source {
 public:
  virtual ~Source() = default;
  // Refills the batch with the next records, at most `max_records`. A finite source fills it unless it ends, and
  // gives no record at its end; a live one gives what has arrived.
  virtual void read(Batch& batch, std::size_t max_records) = 0;
};

}  // namespace freshet
