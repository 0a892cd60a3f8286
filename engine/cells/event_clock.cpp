#include "engine/cells/event_clock.h"

#include <algorithm>
#include <utility>

namespace freshet {
namespace {

// This is long enough that a quiet weekend does not count as a gap.
constexpr Time kLongestLull = 3 * kDay;
constexpr std::uint64_t kChangesPerWatermark = 64;

}  // namespace

Time EventClock::present_at(std::optional<Time> time) const {
  return time > present_ && (present_ == kNever || *time - kLongestLull <= present_) ? *time : present_;
}

void EventClock::note_interaction(Time time) {
  newest_ = std::max(newest_, time);
  if (present_at(time) == present_) return;
  present_ = time;
  stride_ = kFirstStride;
}

void EventClock::note_change(Time time) {
  if (time > present_) {
    present_ = time - stride_ < present_ ? time : present_ + stride_;
    stride_ = std::min(2 * stride_, 3650 * kDay);
  }
  if (++changes_ % kChangesPerWatermark == 0) watermark_ = std::exchange(next_watermark_, present_);
}

}  // namespace freshet
