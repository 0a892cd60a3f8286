#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/base/types.h"

namespace freshet {

// How to read a date such as 01/02/2024.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst };

// Reads RFC 3339, a date with or without a clock time (UTC unless it has a zone), or an epoch number: seconds below
// 1e11, then ms, µs and ns. Nothing if the text is none of these, is ambiguous, or lies outside the years 1900 to 2261.
std::optional<Time> parse_time(std::string_view text, DateOrder order = DateOrder::kUnknown);

// For a flag such as --from. Throws UsageError.
Time parse_time_flag(const std::string& flag, std::string_view text);

// RFC 3339 in UTC, with as many decimals as the time needs.
std::string format_time(Time time);

}  // namespace freshet
