#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>

namespace freshet {

// Nanoseconds since the epoch, or a span of them.
using Time = std::int64_t;
inline constexpr Time kMillisecond = 1'000'000;
inline constexpr Time kSecond = 1000 * kMillisecond;
inline constexpr Time kMinute = 60 * kSecond;
inline constexpr Time kHour = 60 * kMinute;
inline constexpr Time kDay = 24 * kHour;
inline constexpr Time kNever = std::numeric_limits<Time>::min();

// Returns time - span, but never less than kNever. The span must not be negative.
constexpr Time earlier_by(Time span, Time time) { return time < kNever + span ? kNever : time - span; }

// Inside the engine, users and items have dense ids from 0, and the strings that identify them in events are called
// names. An id is reused once nothing refers to it, so a higher id does not mean a newer user or item.
using Id = std::uint32_t;
using UserId = Id;
using ItemId = Id;
inline constexpr Id kNoId = std::numeric_limits<Id>::max();

// Ratings and weights, as integers so that sums are exact in any order.
using Hundredths = std::int32_t;
inline constexpr Hundredths kMaxHundredths = 100'000;

inline constexpr std::size_t kMaxIdBytes = 256;
inline constexpr std::size_t kMiB = std::size_t{1} << 20;

// A callback for the progress of long work. It is called on the thread that started the work.
using ReportProgress = std::function<void(std::string_view task, std::uint64_t done, std::uint64_t total)>;

}  // namespace freshet
