#pragma once

#include "engine/base/read_write_lock.h"
#include "engine/base/steps.h"
#include "engine/store/tables.h"

namespace freshet {

// The one class that takes the lock and trims the caches. The driver and the publisher call it between their steps. The
// cells, the models and the ranking never see it: their long work returns Steps, which `run` takes.
//
// Any thread may call `admit_reader`. All other calls are for the owner thread.
class Gatekeeper {
 public:
  explicit Gatekeeper(Tables& tables) : tables_(tables) {}

  ReadWriteLock::Share admit_reader(ReadWriteLock::Stay stay) { return {lock_, stay}; }

  // Runs work that readers must see whole or not at all. They stay out through all of its pauses.
  void atomically(const auto& work) { lock_.atomically(work); }
  // Runs work that changes what readers see. They may come in at its pauses.
  void without_readers(const auto& work) { lock_.without_readers(work); }
  // Runs work without taking the lock. If the work throws, the state may be half changed, so readers are refused from
  // then on.
  auto guarded(const auto& work) {
    try {
      return work();
    } catch (...) {
      lock_.note_failure();
      throw;
    }
  }

  // Takes all the steps, and does what each pause asks for. Readers are left as they were found.
  void run(Steps steps);

  // Evicts records until the caches fit. This is the only call that invalidates references to cached records. Throws
  // FatalError if what must stay resident does not fit.
  void trim();
  // Call this in each turn of a long loop over users or items.
  void trim_now_and_then() {
    if (++turns_ % kTurnsBetweenTrims == 0) trim();
  }

 private:
  Tables& tables_;
  ReadWriteLock lock_;
  std::size_t turns_ = 0;
};

}  // namespace freshet
