#include "engine/base/read_write_lock.h"

namespace freshet {

void ReadWriteLock::lock() {
  std::unique_lock lock(mutex_);
  has_writer_ = true;
  drained_.wait(lock, [this] { return reading_ == 0; });
}

void ReadWriteLock::unlock() {
  is_whole_ = false;
  if (!std::exchange(is_open_, false)) admit_readers();
}

void ReadWriteLock::admit_readers() {
  {
    const std::lock_guard lock(mutex_);
    has_writer_ = false;
    reading_ += std::exchange(waiting_, 0);
    ++admissions_;
  }
  admitted_.notify_all();
}

void ReadWriteLock::lock_shared() {
  std::unique_lock lock(mutex_);
  ++(has_writer_ ? waiting_ : reading_);
  if (has_writer_) admitted_.wait(lock, [this, before = admissions_] { return admissions_ != before; });
}

void ReadWriteLock::unlock_shared() {
  const std::lock_guard lock(mutex_);
  if (--reading_ == 0) drained_.notify_one();
}

}  // namespace freshet
