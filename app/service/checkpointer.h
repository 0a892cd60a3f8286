#pragma once

#include "app/service/clock.h"
#include "app/service/state_machine.h"
#include "app/settings/settings.h"
#include "engine/engine.h"

namespace freshet {

// Decides when the service takes a checkpoint, and when it purges erased users from the state's files, which needs one
// first. For the engine's thread.
class Checkpointer {
 public:
  // `begin` notes the service's progress and calls Engine::begin_checkpoint.
  Checkpointer(Engine& engine, Store& store, const Settings& settings, const Clock& clock, std::function<void()> begin);

  void note_change() { changed_ = true; }
  void make_due(Time now) { next_ = now; }
  // Call it now and then.
  void watch_erasures(Time now);

  // While one is due, the service makes no output, and calls `begin` once all of it is acknowledged.
  bool is_due(Time now);
  void begin(Time now);
  // Copies enough to keep pace with a round of so many records. Returns whether it has more to do at once.
  bool step(std::uint64_t records, bool has_backlog);
  bool is_writing() const { return state_.is(State::kWriting); }
  // A whole one, and no purge. All output must be acknowledged.
  void take_at_once(Time now);

  std::uint64_t count() const { return count_; }
  Time last() const { return last_; }

 private:
  enum class State : std::uint8_t { kResting, kDue, kWriting };

  bool is_purge_due(Time now) const { return purge_due_ && now >= *purge_due_; }
  void finish();

  Engine& engine_;
  Store& store_;
  const Settings& settings_;
  const Clock& clock_;
  const std::function<void()> begin_;
  StateMachine<State> state_{State::kResting,
                             {{State::kResting, {State::kDue, State::kWriting}},
                              {State::kDue, {State::kWriting}},
                              {State::kWriting, {State::kResting}}}};
  bool changed_ = true;  // Since the last one began.
  Time last_, next_;     // When the last finished one began, and the earliest for the next.
  std::uint64_t count_ = 0;
  struct Writing {
    Time start = 0;
    bool ends_in_purge = false;
    std::optional<std::uint64_t> erasures;
  };
  Writing writing_;  // In kWriting.
  std::optional<Time> purge_due_;
  std::optional<std::uint64_t> erasures_being_purged_;
};

}  // namespace freshet
