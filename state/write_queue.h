#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>

#include "engine/store/packed_records.h"

namespace freshet {

// Carries the writes of one commit from the thread that makes them to the one that stores them.
class WriteQueue {
 public:
  using Visit = std::function<void(std::string_view key, std::optional<std::string_view> value)>;

  explicit WriteQueue(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  // For the first thread. `push` waits while the queue is far too full.
  void push(std::string_view key, std::optional<std::string_view> value);
  bool is_full() const;
  void close();

  // For the second. It ends with the queue, and returns false if that was abandoned.
  bool drain(const Visit& visit);

  // For either. Further writes are dropped.
  void abandon();

 private:
  void hand_over();

  const std::size_t most_bytes_;
  PackedRecords filling_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<PackedRecords> chunks_;
  std::size_t bytes_ = 0;
  bool is_closed_ = false, is_abandoned_ = false;
};

}  // namespace freshet
