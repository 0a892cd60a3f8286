#pragma once

#include "app/pipeline/pipeline.h"
#include "app/service/clock.h"
#include "app/service/state_machine.h"

namespace freshet {

// How well the service is keeping up with its input.
enum class InputPressure : std::uint8_t {
  kBehind,     // Catching up or in a backlog, so whatever a sweep publishes is soon out of date.
  kLive,       // Events come as they happen, or not at all.
  kFinishing,  // The input has ended, and the service is about to stop.
};

// Schedules background work between rounds: sweeps, which do the work that rounds have deferred, and warming the caches
// after a start. The engine's Budget decides how much a step does, and this class decides when. Use it only on the
// engine's thread.
class Sweeper {
 public:
  // With `until_end`, the sweeper neither warms the caches nor pauses between steps.
  Sweeper(Engine& engine, Pipeline& pipeline, const Clock& clock, bool until_end);

  void note_change(Time now);
  // `is_full` means that the round had the maximum number of records, and `is_busy` that it left no time before the
  // next.
  void note_round(Time now, bool is_full, bool is_busy);

  // Each returns whether it took a step.
  bool sweep(Time now, InputPressure pressure);
  bool warm_up(Time now);

  bool is_sweeping() const { return state_.is(State::kSweeping); }
  // Returns when the next step is due, or nullopt if there is none to take.
  std::optional<Time> next_step() const { return is_sweeping() || is_cold_ ? std::optional(next_step_) : std::nullopt; }
  // Returns the age of the oldest change that is not yet published.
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
  // The times of the oldest unpublished change, and of the oldest change that the current sweep does not cover.
  std::optional<Time> unpublished_since_, unswept_since_;
};

}  // namespace freshet
