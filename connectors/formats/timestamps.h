#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/base/types.h"

namespace freshet {

// Settles the spellings that could mean two things: 01/02/2024, 20240201, and a spreadsheet's day number.
enum class DateStyle { kAuto, kDayFirst, kMonthFirst, kCompact, kSpreadsheet };

// Reads RFC 3339, a date with or without a clock time (UTC unless it has a zone), or an epoch number: seconds below
// 1e11, then ms, µs and ns. Nothing if the text is none of these, is ambiguous, or lies outside the years 1900 to 2261.
std::optional<Time> parse_time(std::string_view text, DateStyle style = DateStyle::kAuto);

// Says why parse_time gave nothing, and what to do about it.
std::string explain_bad_time(std::string_view text, DateStyle style);

// For a flag such as --from. Throws UsageError.
Time parse_time_flag(const std::string& flag, std::string_view text);

// RFC 3339 in UTC, with as many decimals as the time needs.
std::string format_time(Time time);

}  // namespace freshet
