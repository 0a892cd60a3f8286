#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

namespace freshet {

// Decides who waits for whom among the engine's one writer and its readers. Readers are in unless the writer shuts them
// out, and the two sides take turns: a waiting writer keeps new readers out, and the readers who waited come in before
// it can shut them out again.
class ReadWriteLock {
 public:
  // While the writer waits for a long reader anyway, short ones still come and go. So a long one delays no other.
  enum class Stay : std::uint8_t { kShort, kLong };

  // A reader's hold on the state. A thread must not have two, and the writer must have none when it shuts readers out.
  class Share {
   public:
    // This and `yield` throw FatalError once the writer has failed.
    Share(ReadWriteLock& lock, Stay stay);

    bool holds_up_writer() const { return lock_->has_writer_; }
    // Lets a waiting writer have its turn. References into the state end here.
    void yield() const;

   private:
    struct Leave {
      void operator()(ReadWriteLock* lock) const { lock->leave(stay); }
      Stay stay;
    };
    std::unique_ptr<ReadWriteLock, Leave> lock_;
  };

  // The rest is for the writer. The calls nest, and each leaves the readers as it found them.

  // For work that changes what readers see. Parts of it may let them in again.
  void without_readers(const auto& work) { run(Mode::kShut, work); }
  // For work that readers must see whole or not at all. No part of it lets them in.
  void atomically(const auto& work) { run(Mode::kAtomic, work); }
  // For a part of such work that changes nothing that readers see.
  void with_readers(const auto& work) { run(Mode::kOpen, work); }
  bool can_admit_readers() const { return mode_ != Mode::kAtomic; }

  // The state may be half changed, so no reader comes in any more. An exception from the work above has this effect.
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
  std::size_t reading_ = 0, waiting_ = 0, reading_long_ = 0, waiting_long_ = 0;  // The first two include the others.
  std::uint64_t admissions_ = 0;
  std::atomic<bool> has_writer_ = false;  // It waits or writes. This changes under the mutex.
  std::atomic<bool> has_failed_ = false;
  Mode mode_ = Mode::kOpen;  // The writer's own.
};

}  // namespace freshet
