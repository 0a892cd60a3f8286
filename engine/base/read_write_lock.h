#pragma once

#include <mutex>
#include <shared_mutex>

namespace freshet {

// A shared mutex at which new readers queue behind a waiting writer. With glibc's alone, readers that overlap would
// keep the writer out for ever. A thread must not take it twice, even to read.
class ReadWriteLock {
 public:
  void lock() {
    const std::lock_guard turn(turnstile_);
    shared_.lock();
  }
  void unlock() { shared_.unlock(); }
  void lock_shared() {
    const std::lock_guard turn(turnstile_);
    shared_.lock_shared();
  }
  void unlock_shared() { shared_.unlock_shared(); }

 private:
  std::mutex turnstile_;
  std::shared_mutex shared_;
};

}  // namespace freshet
