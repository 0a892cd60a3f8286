#include "engine/base/read_write_lock.h"

#include "engine/base/errors.h"

namespace freshet {

ReadWriteLock::Share::Share(ReadWriteLock& lock, Stay stay) : lock_(&lock, Leave{stay}) {
  lock.enter(stay);
  lock.throw_if_failed();
}

void ReadWriteLock::Share::yield() const {
  lock_->leave(lock_.get_deleter().stay);
  lock_->enter(lock_.get_deleter().stay);
  lock_->throw_if_failed();
}

void ReadWriteLock::throw_if_failed() const {
  if (has_failed_) throw FatalError("the engine failed in the middle of a round");
}

void ReadWriteLock::set_mode(Mode mode) {
  const bool was_open = std::exchange(mode_, mode) == Mode::kOpen;
  if (was_open == (mode == Mode::kOpen)) return;
  std::unique_lock lock(mutex_);
  has_writer_ = was_open;
  if (was_open) return drained_.wait(lock, [this] { return reading_ == 0; });
  reading_ += std::exchange(waiting_, 0);
  reading_long_ += std::exchange(waiting_long_, 0);
  ++admissions_;
  lock.unlock();
  admitted_.notify_all();
}

void ReadWriteLock::enter(Stay stay) {
  std::unique_lock lock(mutex_);
  const bool waits = has_writer_ && (stay == Stay::kLong || reading_long_ == 0);
  ++(waits ? waiting_ : reading_);
  if (stay == Stay::kLong) ++(waits ? waiting_long_ : reading_long_);
  if (waits) admitted_.wait(lock, [this, before = admissions_] { return admissions_ != before; });
}

void ReadWriteLock::leave(Stay stay) {
  const std::lock_guard lock(mutex_);
  if (stay == Stay::kLong) --reading_long_;
  if (--reading_ == 0) drained_.notify_one();
}

}  // namespace freshet
