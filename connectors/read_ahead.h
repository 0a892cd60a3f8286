#pragma once

#include <future>

#include "connectors/source.h"

namespace freshet {

// Reads a finite source one batch ahead on another thread, so that decoding overlaps the engine's work. Every call
// asks for the same number of records. Touch the source itself only in `after_read`, or once the end was reached.
class ReadAhead final : public Source {
 public:
  // `after_read` runs on the caller's thread, while no read is under way.
  ReadAhead(Source& source, std::function<void()> after_read) : source_(source), after_read_(std::move(after_read)) {}

  void read(Batch& batch, std::size_t max_records) override {
    if (reading_.valid()) {
      reading_.get();
      std::swap(batch, next_);
    } else {
      source_.read(batch, max_records);
    }
    after_read_();
    // A small batch takes less time to read than a thread takes to start.
    if (batch.records >= 1000)
      reading_ = std::async(std::launch::async, [this, max_records] { source_.read(next_, max_records); });
  }

 private:
  Source& source_;
  std::function<void()> after_read_;
  Batch next_;
  std::future<void> reading_;
};

}  // namespace freshet
