#pragma once

#include "tests/support/memory_store.h"
#include "tests/unit/simulation/fake_kafka.h"

namespace freshet::testing {

// A commit is durable only once it has been waited for.
class MortalStore final : public MemoryStore {
 public:
  explicit MortalStore(Fate& fate) : fate_(fate) {}

  std::unique_ptr<Commit> begin_commit() override {
    wait();
    in_flight_ = true;
    return MemoryStore::begin_commit();
  }
  void wait() override {
    fate_.risk();
    if (std::exchange(in_flight_, false)) durable = committed;
  }
  void purge() override { wait(); }

  // Returns whether a commit was in flight.
  bool lose_power() {
    crash();
    if (in_flight_ && fate_.one_in(2)) durable = committed;
    committed = durable;
    return std::exchange(in_flight_, false);
  }

  decltype(committed) durable;

 private:
  Fate& fate_;
  bool in_flight_ = false;
};

}  // namespace freshet::testing
