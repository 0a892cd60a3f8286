#pragma once

#include <future>

#include "connectors/common/source.h"

namespace freshet {

// Reads a finite source one batch ahead on another thread, so that decoding overlaps the engine's work. Every call
// asks for the same number of records. Touch the source itself only once the end was reached.
class ReadAhead final : public Source {
 public:
  explicit ReadAhead(Source& source) : source_(source) {}

  void read(Batch& batch, std::size_t max_records) override {
    if (reading_.valid()) {
      reading_.get();
      std::swap(batch, next_);
    } else {
      source_.read(batch, max_records);
    }
    // A small batch takes less time to read than a thread takes to start.
    if (batch.records >= 1000)
      reading_ = std::async(std::launch::async, [this, max_records] { source_.read(next_, max_records); });
  }

 private:
  Source& source_;
  Batch next_;
  std::future<void> reading_;
};

}  // namespace freshet
