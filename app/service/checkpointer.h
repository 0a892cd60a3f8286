#pragma once

#include "app/service/clock.h"
#include "app/service/state_machine.h"
#include "app/settings/settings.h"
#include "engine/engine.h"

namespace freshet {

// Decides when the service takes a checkpoint, and when it purges erased users from the state's files. A purge needs a
// checkpoint first. Use it only on the engine's thread.
class Checkpointer {
 public:
  // `begin` must save the service's progress and call Engine::begin_checkpoint.
  Checkpointer(Engine& engine, Store& store, const Settings& settings, const Clock& clock, std::function<void()> begin);

  void note_change() { changed_ = true; }
  void make_due(Time now) { next_ = now; }
  // Schedules a purge for new erasures, and notices when a purge has finished. Call it periodically.
  void watch_erasures(Time now);

  // While a checkpoint is due, the service must publish nothing, and call `begin` once all output is acknowledged.
  bool is_due(Time now);
  void begin(Time now);
  // Advances the checkpoint enough to keep pace with a round of `records` records. Returns whether it has more to do at
  // once.
  bool step(std::uint64_t records, bool has_backlog);
  bool is_writing() const { return state_.is(State::kWriting); }
  // Takes a whole checkpoint, without a purge. All output must have been acknowledged.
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
  bool changed_ = true;  // Whether the state has changed since the last checkpoint began.
  Time last_, next_;     // When the last finished checkpoint began, and the earliest time for the next.
  std::uint64_t count_ = 0;
  struct Writing {
    Time start = 0;
    bool ends_in_purge = false;
    std::optional<std::uint64_t> erasures;
  };
  Writing writing_;  // Valid in State::kWriting.
  std::optional<Time> purge_due_;
  std::optional<std::uint64_t> erasures_being_purged_;
};

}  // namespace freshet
