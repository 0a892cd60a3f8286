#include "app/service/checkpointer.h"

#include <algorithm>

#include "connectors/common/log.h"

namespace freshet {
namespace {

// The first checkpoint comes early, so that a process that never survives a whole interval still makes progress.
constexpr Time kFirstCheckpoint = 500 * kMillisecond;
// A round forces a running checkpoint to copy the records that the round changes, so the checkpoint must keep pace.
constexpr std::uint64_t kRecordsPerCheckpointStep = 64;
// In a backlog, most of a large state changes all the time. Checkpoints then get only 1/N of the time.
constexpr int kCheckpointShareInBacklog = 10;

}  // namespace

Checkpointer::Checkpointer(Engine& engine, Store& store, const Settings& settings, const Clock& clock,
                           std::function<void()> begin)
    : engine_(engine),
      store_(store),
      settings_(settings),
      clock_(clock),
      begin_(std::move(begin)),
      last_(clock.steady()),
      next_(last_ + std::min(settings.checkpoint_interval, kFirstCheckpoint)) {
  // The erasures of an earlier run may have waited for long already, so purge them soon.
  if (engine.unpurged_erasures()) purge_due_ = next_;
}

bool Checkpointer::is_due(Time now) {
  if (state_.is(State::kResting) && ((changed_ && now >= next_) || is_purge_due(now))) state_.move_to(State::kDue);
  return state_.is(State::kDue);
}

void Checkpointer::begin(Time now) {
  state_.move_to(State::kWriting);
  writing_ = {now, is_purge_due(now), engine_.unpurged_erasures()};
  begin_();
  changed_ = false;
  next_ = now + settings_.checkpoint_interval;
}

bool Checkpointer::step(std::uint64_t records, bool has_backlog) {
  if (!is_writing()) return false;
  std::uint64_t steps = 0;
  while (steps <= records / kRecordsPerCheckpointStep && engine_.checkpoint_step()) ++steps;
  if (engine_.is_checkpointing()) return steps > 0;
  finish();
  if (writing_.ends_in_purge) {
    store_.purge();
    erasures_being_purged_ = writing_.erasures;
    purge_due_.reset();
  }
  if (has_backlog) next_ = std::max(next_, last_ + kCheckpointShareInBacklog * (clock_.steady() - last_));
  return steps > 0;
}

void Checkpointer::take_at_once(Time now) {
  if (is_writing()) finish();
  begin(now);
  finish();
}

void Checkpointer::finish() {
  engine_.finish_checkpoint();
  store_.wait();
  state_.move_to(State::kResting);
  ++count_;
  last_ = writing_.start;
}

// A purge rewrites the whole state, so erasures wait for half of the deadline in order to share one purge. The other
// half is left for the purge itself.
void Checkpointer::watch_erasures(Time now) {
  if (erasures_being_purged_ && !store_.purging()) {
    engine_.erasures_purged(*erasures_being_purged_);
    erasures_being_purged_.reset();
    changed_ = true;
    log_info("erased users are gone from the state's files");
  }
  const std::optional<std::uint64_t> erasures = engine_.unpurged_erasures();
  if (!purge_due_ && erasures && erasures != erasures_being_purged_) purge_due_ = now + settings_.erasure_deadline / 2;
}

}  // namespace freshet
