#pragma once

#include "engine/base/types.h"

namespace freshet {

// Input past one of these is rejected. docs/events.md states them.
inline constexpr std::size_t kMaxRecordBytes = kMiB;
inline constexpr std::size_t kMaxNesting = 32;
inline constexpr std::size_t kMaxEventsPerRecord = 1000;
inline constexpr std::size_t kMaxTypeBytes = 100;
inline constexpr std::size_t kMaxTitleBytes = 1024;
inline constexpr std::size_t kMaxTags = 64;
inline constexpr std::size_t kMaxTagBytes = 128;
inline constexpr Time kMaxTimeAhead = kHour;

}  // namespace freshet
