#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <utility>

namespace freshet {

// A lock for one writer and many readers, who take turns: a waiting writer keeps new readers out, and the readers who
// waited come in before it can lock again. A thread must not take it twice, even to read.
class ReadWriteLock {
 public:
  void lock();
  void unlock();
  void lock_shared();
  void unlock_shared();

  // The rest is for the writer, whether or not it has the lock.

  // Whether the state is that of a whole round, so that `with_readers` may let them in. It ends with `unlock`.
  void note_whole(bool is_whole = true) { is_whole_ = is_whole; }

  // For work that changes nothing that a reader sees.
  template <class Work>
  void with_readers(const Work& work) {
    if (!is_whole_ || is_open_) return work();
    const Reversal reversal(*this);
    work();
  }

  // The same for all work until `unlock`. That spares the writer one wait for the readers, and them one for it.
  void with_readers_from_here() {
    if (is_whole_ && !std::exchange(is_open_, true)) admit_readers();
  }

  // For the parts of such work that do change what a reader sees.
  template <class Work>
  void without_readers(const Work& work) {
    if (!is_open_) return work();
    const Reversal reversal(*this);
    work();
  }

 private:
  class Reversal {
   public:
    explicit Reversal(ReadWriteLock& lock) : lock_(lock) { flip(); }
    Reversal(const Reversal&) = delete;
    // Work that failed may have left half a change, which no reader must see.
    ~Reversal() {
      if (lock_.is_open_ || std::uncaught_exceptions() == 0) flip();
    }

   private:
    void flip() { std::exchange(lock_.is_open_, !lock_.is_open_) ? lock_.lock() : lock_.admit_readers(); }

    ReadWriteLock& lock_;
  };

  void admit_readers();

  std::mutex mutex_;
  std::condition_variable admitted_, drained_;
  std::size_t reading_ = 0, waiting_ = 0;
  std::uint64_t admissions_ = 0;
  bool has_writer_ = false;
  bool is_whole_ = false, is_open_ = false;  // The writer's own.
};

}  // namespace freshet
