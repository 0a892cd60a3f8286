#include "state/write_queue.h"

#include <utility>

namespace freshet {

void WriteQueue::push(std::string_view key, std::optional<std::string_view> value) {
  filling_.add(key, value);
  if (filling_.bytes() >= std::min<std::size_t>(most_bytes_ / 8, 100'000)) hand_over();
}

void WriteQueue::hand_over() {
  PackedRecords chunk = std::exchange(filling_, {});
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return bytes_ <= most_bytes_ || is_abandoned_; });
  if (is_abandoned_) return;
  bytes_ += chunk.bytes();
  chunks_.push_back(std::move(chunk));
  changed_.notify_all();
}

bool WriteQueue::is_full() const {
  const std::lock_guard lock(mutex_);
  return bytes_ > most_bytes_ / 2 && !is_abandoned_;
}

void WriteQueue::close() {
  hand_over();
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

void WriteQueue::abandon() {
  const std::lock_guard lock(mutex_);
  is_abandoned_ = true;
  changed_.notify_all();
}

bool WriteQueue::drain(const Visit& visit) {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !chunks_.empty() || is_closed_ || is_abandoned_; });
    if (is_abandoned_ || chunks_.empty()) return !is_abandoned_;
    const PackedRecords chunk = std::move(chunks_.front());
    chunks_.pop_front();
    bytes_ -= chunk.bytes();
    changed_.notify_all();
    lock.unlock();
    chunk.for_each(visit);
  }
}

}  // namespace freshet
