#pragma once

#include "engine/base/rough.h"
#include "engine/base/types.h"

namespace freshet {

// Helpers that turn time spans into features. A negative span counts as 0.
inline float minutes_between(Time from, Time to) {
  const Time half = to / 2 - from / 2;  // Halving first avoids overflow.
  return std::max(0.0F, static_cast<float>(half)) * (2 / static_cast<float>(kMinute));
}

inline constexpr float kLogOfAWeek = 13;  // The base-2 logarithm of the minutes in a week, roughly.

// Returns the span on a logarithmic scale: 0 for no time, and 1 for about a week.
inline float log_span(Time from, Time to) { return rough_log2(1 + minutes_between(from, to)) / kLogOfAWeek; }

}  // namespace freshet
