#pragma once

#include "engine/base/types.h"

namespace freshet {

// Input past one of these is rejected. docs/events.md states them.
inline constexpr std::size_t kMaxRecordBytes = kMiB;
inline constexpr std::size_t kMaxNesting = 32;
inline constexpr std::size_t kMaxEventsPerRecord = 10'000;
inline constexpr std::size_t kMaxTypeBytes = 100;
inline constexpr std::size_t kMaxTitleBytes = 1024;
inline constexpr std::size_t kMaxTags = 64;
inline constexpr std::size_t kMaxTagBytes = 128;
inline constexpr std::size_t kMaxAttributes = 100;
inline constexpr std::size_t kMaxAttributeNameBytes = 64;
inline constexpr std::size_t kMaxAttributeTexts = 250;
inline constexpr std::size_t kMaxAttributeBytes = 2048;  // Of all its texts.
inline constexpr std::size_t kMaxEmbeddingNumbers = 4096;
inline constexpr std::size_t kMaxScenarioBytes = 100;
inline constexpr std::size_t kMaxPosition = 65'535;
inline constexpr std::size_t kMaxContextValueBytes = 128;
inline constexpr double kMaxAmount = 1e12;  // A quantity, a price or a value.
inline constexpr Time kMaxTimeAhead = kHour;

}  // namespace freshet
