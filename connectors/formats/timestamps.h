#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/events/times.h"

namespace freshet {

// Returns the day that a number such as 20240501 spells. The same number is also a valid count of seconds since 1970.
std::optional<Time> day_spelled_by(std::string_view number);
// Whether the text, which was read as this time, gives a date without a time of day.
bool is_bare_date(std::string_view text, Time time);

// Says why parse_time gave nothing, and what to do about it.
std::string explain_bad_time(std::string_view text, DateStyle style);

// For a flag such as --from. Throws UsageError.
Time parse_time_flag(const std::string& flag, std::string_view text);

}  // namespace freshet
