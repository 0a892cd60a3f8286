#pragma once

#include <coroutine>
#include <cstdint>
#include <optional>
#include <utility>

namespace freshet {

// What a piece of work tells its caller between two of its steps.
enum class Pause : std::uint8_t {
  kTrim,            // The work holds no reference to a cached record, so the caches may be trimmed.
  kShutOutReaders,  // The next steps change what readers see.
  kAdmitReaders,    // The next steps change nothing that readers see.
};

// Long work, cut into bounded steps. A function that returns Steps is a coroutine: it does nothing until its steps are
// taken, and ends each step with `co_yield` and a Pause. It can also `co_yield` other Steps, which then run in its
// place. This lets a model say where it can pause, while only Gatekeeper::run decides what happens in a pause.
//
// Whatever the function was given by reference must live until the last step.
class [[nodiscard]] Steps {
 public:
  struct promise_type;

  Steps() = default;
  Steps(Steps&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Steps& operator=(Steps&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Steps() {
    if (handle_) handle_.destroy();
  }

  // Takes the next step, and passes on its exception. Returns nothing once the work is done.
  std::optional<Pause> take();

 private:
  explicit Steps(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

struct Steps::promise_type {
  Steps get_return_object() { return Steps(std::coroutine_handle<promise_type>::from_promise(*this)); }
  std::suspend_always initial_suspend() const noexcept { return {}; }
  std::suspend_always final_suspend() const noexcept { return {}; }
  std::suspend_always yield_value(Pause given) {
    pause = given;
    return {};
  }
  std::suspend_always yield_value(Steps&& steps) {
    inner = std::move(steps);
    return {};
  }
  void return_void() const {}
  void unhandled_exception() const { throw; }

  std::optional<Pause> pause;
  Steps inner;
};

inline std::optional<Pause> Steps::take() {
  while (handle_ && !handle_.done()) {
    promise_type& promise = handle_.promise();
    if (const std::optional<Pause> pause = promise.inner.take()) return pause;
    handle_.resume();
    if (promise.pause) return std::exchange(promise.pause, std::nullopt);
  }
  return std::nullopt;
}

// Trimming has a fixed cost, so a loop over users or items pauses for it only after this many turns.
inline constexpr std::size_t kTurnsBetweenTrims = 256;

}  // namespace freshet
