#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "engine/store/packed_records.h"

namespace freshet {

// Records that wait for those before them to be acknowledged. An idempotent librdkafka producer would hold them back
// too, but its thread spins while it does: on few cores that starves the broker, whose answer it is waiting for.
class HeldRecords {
 public:
  void add(std::string_view key, std::optional<std::string_view> value) {
    if (count_++ == 0) since_ = std::chrono::steady_clock::now();
    records_.add(key, value);
  }

  std::size_t count() const { return count_; }
  // Waiting longer would not make a better batch, or would let one slow partition hold up the others.
  bool is_full() const { return records_.bytes() > 512 * 1024; }
  bool is_overdue() const { return std::chrono::steady_clock::now() - since_ > std::chrono::milliseconds(50); }

  template <class Send>
  void release(const Send& send) {
    records_.for_each(send);
    records_.clear();
    count_ = 0;
  }

 private:
  PackedRecords records_;
  std::size_t count_ = 0;
  std::chrono::steady_clock::time_point since_;
};

}  // namespace freshet
