#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/base/types.h"

namespace freshet {

inline constexpr int kFirstYear = 1900, kLastYear = 2261;

// Says how to read ambiguous dates: 01/02/2024, 20240201, and a count of days, either a spreadsheet's or since 1970.
// kEpoch confirms that 20240201 counts seconds.
enum class DateStyle { kAuto, kDayFirst, kMonthFirst, kCompact, kSpreadsheet, kEpochDays, kEpoch };

// Parses RFC 3339, a date with or without a clock time (UTC unless it has a zone), or an epoch number: seconds below
// 1e11, then ms, µs and ns. Returns nullopt if the text is none of these, is ambiguous, or lies outside the years 1900
// to 2261.
std::optional<Time> parse_time(std::string_view text, DateStyle style = DateStyle::kAuto);

// RFC 3339 in UTC, with as many decimals as the time needs.
std::string format_time(Time time);

}  // namespace freshet
