#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

namespace freshet {

// The lock between the engine's one writer and its readers. Readers may enter unless the writer has locked them out.
// Neither side starves: a waiting writer keeps new readers out, and the readers who waited enter before the writer can
// lock them out again.
class ReadWriteLock {
 public:
  // How long a reader expects to hold the lock. While the writer has to wait for a long reader anyway, short readers
  // may still enter, so a long reader does not delay them.
  enum class Stay : std::uint8_t { kShort, kLong };

  // A read lock on the state. A thread must not hold two, and the writer must hold none when it locks readers out.
  class Share {
   public:
    // The constructor and `yield` throw FatalError once the writer has failed.
    Share(ReadWriteLock& lock, Stay stay);

    bool holds_up_writer() const { return lock_->has_writer_; }
    // Lets a waiting writer have its turn. This invalidates all references into the state.
    void yield() const;

   private:
    struct Leave {
      void operator()(ReadWriteLock* lock) const { lock->leave(stay); }
      Stay stay;
    };
    std::unique_ptr<ReadWriteLock, Leave> lock_;
  };

  // The remaining methods are for the writer. The calls can be nested, and each restores the previous mode at its end.

  // Locks readers out during work that changes what they see. A nested `with_readers` lets them in again.
  void without_readers(const auto& work) { run(Mode::kShut, work); }
  // Locks readers out during work that they must see whole or not at all. A nested `with_readers` has no effect.
  void atomically(const auto& work) { run(Mode::kAtomic, work); }
  // Lets readers in during a part of `without_readers` that changes nothing that they see.
  void with_readers(const auto& work) { run(Mode::kOpen, work); }
  bool can_admit_readers() const { return mode_ != Mode::kAtomic; }

  // Refuses all further readers, because the state may be half changed. An exception in the work of the three methods
  // above has the same effect.
  void note_failure() { has_failed_ = true; }

 private:
  enum class Mode : std::uint8_t { kOpen, kShut, kAtomic };

  void run(Mode mode, const auto& work) {
    const Mode outer = mode_;
    if (outer != Mode::kAtomic) set_mode(mode);
    try {
      work();
    } catch (...) {
      note_failure();
      set_mode(outer);
      throw;
    }
    set_mode(outer);
  }
  void set_mode(Mode mode);
  void enter(Stay stay);
  void leave(Stay stay);
  void throw_if_failed() const;

  std::mutex mutex_;
  std::condition_variable admitted_, drained_;
  // The first two counts include the long readers, whom the last two count separately.
  std::size_t reading_ = 0, waiting_ = 0, reading_long_ = 0, waiting_long_ = 0;
  std::uint64_t admissions_ = 0;
  std::atomic<bool> has_writer_ = false;  // Whether the writer is waiting or writing. It changes only under the mutex.
  std::atomic<bool> has_failed_ = false;
  Mode mode_ = Mode::kOpen;  // Only the writer uses it.
};

}  // namespace freshet
