#pragma once

#include "engine/base/rough.h"
#include "engine/base/types.h"

namespace freshet {

// Spans of time as features. A span that runs backwards is 0.
inline float minutes_between(Time from, Time to) {
  const Time half = to / 2 - from / 2;  // The whole could overflow.
  return std::max(0.0F, static_cast<float>(half)) * (2 / static_cast<float>(kMinute));
}

inline constexpr float kLogOfAWeek = 13;  // Of its minutes.

// 0 for no time, 1 for about a week.
inline float log_span(Time from, Time to) { return rough_log2(1 + minutes_between(from, to)) / kLogOfAWeek; }

}  // namespace freshet
