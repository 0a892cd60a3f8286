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

// Stops at kNever. The span is not negative.
constexpr Time earlier_by(Time span, Time time) { return time < kNever + span ? kNever : time - span; }

// Users and items are numbered from 0. A number is given out again once nothing refers to it, so it tells no age.
using Id = std::uint32_t;
using UserId = Id;
using ItemId = Id;
inline constexpr Id kNoId = std::numeric_limits<Id>::max();

// Ratings and weights, as integers so that sums are exact in any order.
using Hundredths = std::int32_t;
inline constexpr Hundredths kMaxHundredths = 100'000;

inline constexpr std::size_t kMaxIdBytes = 256;
inline constexpr std::size_t kMiB = std::size_t{1} << 20;

// Told about long work, on the thread that started it.
using ReportProgress = std::function<void(std::string_view task, std::uint64_t done, std::uint64_t total)>;

}  // namespace freshet
