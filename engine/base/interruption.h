#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace freshet {

// Cooperative cancellation of queries. Every loop whose length depends on the state or on the request calls `poll`,
// which now and then calls the check that the thread has installed. The check stops the query by throwing, so poll only
// where an exception leaves no cache half filled. On a thread without a check, such as the engine's, polls do nothing.
class Interruption {
 public:
  // If `may_yield` is true, the check may release the Reader's lock for a moment, so that the engine can go on.
  using Check = std::function<void(bool may_yield)>;

  // Installs the check on this thread for the lifetime of the object.
  explicit Interruption(Check check) : check_(std::move(check)), outer_(std::exchange(installed_, this)) {}
  Interruption(const Interruption&) = delete;
  ~Interruption() { installed_ = outer_; }

  // `work` is about how many items, cells or comparisons were looked at since the last poll.
  static void poll(std::size_t work = 1) { count(work, false); }
  // Like `poll`, but also lets the engine write. Use it only if neither the loop nor its callers hold a reference into
  // the state, and all of them can cope with any change to the state.
  static void poll_or_yield(std::size_t work = 1) { count(work, true); }

 private:
  // This much work takes between 0.05 and 2 ms, which is far more than a check costs.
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
