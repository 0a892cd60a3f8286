#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace freshet {

// Lets whoever runs a query stop it. Every loop whose length depends on the state or on the request calls `poll`, and
// now and then that calls the check which the thread has installed. The check stops the query by throwing, so poll only
// where an exception leaves no cache half filled. On a thread without a check, such as the engine's, polls do nothing.
class Interruption {
 public:
  // With `may_yield`, it may give up the Reader's lock for a moment, so that the engine can go on.
  using Check = std::function<void(bool may_yield)>;

  // For this thread, while it lives.
  explicit Interruption(Check check) : check_(std::move(check)), outer_(std::exchange(installed_, this)) {}
  Interruption(const Interruption&) = delete;
  ~Interruption() { installed_ = outer_; }

  // `work` is about how many items, cells or comparisons were looked at since the last poll.
  static void poll(std::size_t work = 1) { count(work, false); }
  // For a loop that, with all its callers, holds no reference into the state and copes with any change of it.
  static void poll_or_yield(std::size_t work = 1) { count(work, true); }

 private:
  // Between a twentieth of a millisecond and two, and far more than a check costs.
  static constexpr std::size_t kWorkBetweenChecks = 8192;

  static void count(std::size_t work, bool may_yield) {
    Interruption* const own = installed_;
    if (own == nullptr || (own->work_ += work) < kWorkBetweenChecks) return;
    own->work_ = 0;
    own->check_(may_yield);
  }

  static constinit inline thread_local Interruption* installed_ = nullptr;
  const Check check_;
  Interruption* const outer_;
  std::size_t work_ = 0;
};

}  // namespace freshet
