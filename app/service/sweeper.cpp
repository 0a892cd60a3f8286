#include "app/service/sweeper.h"

namespace freshet {
namespace {

constexpr Time kSweepSpacing = 500 * kMillisecond, kSweepSpacingWhenBehind = kMinute;
// Under a live stream the background work never ends, and would take a core from rounds and queries. So it gets only
// 1/N of the time.
constexpr int kSweepShare = 6, kSweepShareWhenBusy = 32;

}  // namespace

Sweeper::Sweeper(Engine& engine, Pipeline& pipeline, const Clock& clock, bool until_end)
    : engine_(engine), pipeline_(pipeline), clock_(clock), until_end_(until_end), last_sweep_(clock.steady()) {}

void Sweeper::note_change(Time now) {
  if (!unpublished_since_) unpublished_since_ = now;
  if (!unswept_since_) unswept_since_ = now;
}

void Sweeper::note_round(Time now, bool is_full, bool is_busy) {
  if (!is_full) stream_flows_until_ = now + kSweepSpacing;
  is_busy_ = is_busy;
}

bool Sweeper::begin_if_due(Time now, InputPressure pressure) {
  if (engine_.settled()) {
    unpublished_since_ = unswept_since_ = std::nullopt;
    return false;
  }
  const Time spacing = pressure == InputPressure::kBehind ? kSweepSpacingWhenBehind : kSweepSpacing;
  if (pressure != InputPressure::kFinishing && now - last_sweep_ < spacing) return false;
  state_.move_to(State::kSweeping);
  engine_.begin_sweep();
  last_sweep_ = now;
  unswept_since_.reset();
  return true;
}

bool Sweeper::sweep(Time now, InputPressure pressure) {
  if ((!is_sweeping() && !begin_if_due(now, pressure)) || now < next_step_) return false;
  const Time start = clock_.steady();
  if (!pipeline_.sweep_step()) {
    state_.move_to(State::kResting);
    if (unswept_since_) unpublished_since_ = unswept_since_;
  }
  rest_after_step(start);
  return true;
}

bool Sweeper::warm_up(Time now) {
  if (!is_cold_ || now < next_step_) return false;
  const Time start = clock_.steady();
  is_cold_ = engine_.warm_up();
  rest_after_step(start);
  return true;
}

void Sweeper::rest_after_step(Time start) {
  if (!until_end_ && start < stream_flows_until_)
    next_step_ = start + (is_busy_ ? kSweepShareWhenBusy : kSweepShare) * (clock_.steady() - start);
}

}  // namespace freshet
