#pragma once

#include "app/pipeline/pipeline.h"
#include "app/service/clock.h"
#include "app/service/state_machine.h"

namespace freshet {

// How hard the input presses on the service.
enum class InputPressure : std::uint8_t {
  kBehind,     // It is catching up, or has a backlog. What a sweep publishes is soon out of date again.
  kLive,       // Events come as they happen, or not at all.
  kFinishing,  // The input has ended, and so will the service.
};

// Gives the time between rounds to the work that they have put off, and after a start to filling the caches. The
// engine's Budget says how much a step does, and this says when. For the engine's thread.
class Sweeper {
 public:
  // A service that ends with its input neither fills the caches nor rests between steps.
  Sweeper(Engine& engine, Pipeline& pipeline, const Clock& clock, bool until_end);

  void note_change(Time now);
  // `is_full` if the round took as many records as it may, and `is_busy` if it left no time until the next.
  void note_round(Time now, bool is_full, bool is_busy);

  // Each returns whether it took a step.
  bool sweep(Time now, InputPressure pressure);
  bool warm_up(Time now);

  bool is_sweeping() const { return state_.is(State::kSweeping); }
  // Nothing if it has no step to take.
  std::optional<Time> next_step() const { return is_sweeping() || is_cold_ ? std::optional(next_step_) : std::nullopt; }
  // Of the oldest change that still waits to be published.
  Time unpublished_age(Time now) const { return now - unpublished_since_.value_or(now); }

 private:
  enum class State : std::uint8_t { kResting, kSweeping };

  bool begin_if_due(Time now, InputPressure pressure);
  void rest_after_step(Time start);

  Engine& engine_;
  Pipeline& pipeline_;
  const Clock& clock_;
  const bool until_end_;
  StateMachine<State> state_{State::kResting,
                             {{State::kResting, {State::kSweeping}}, {State::kSweeping, {State::kResting}}}};
  bool is_cold_ = !until_end_, is_busy_ = false;
  Time last_sweep_, next_step_ = 0, stream_flows_until_ = 0;
  // When the oldest change was made that waits: at all, and outside the sweep under way.
  std::optional<Time> unpublished_since_, unswept_since_;
};

}  // namespace freshet
