#pragma once

#include <string>
#include <string_view>

#include "engine/events/times.h"

namespace freshet {

// Says why parse_time gave nothing, and what to do about it.
std::string explain_bad_time(std::string_view text, DateStyle style);

// For a flag such as --from. Throws UsageError.
Time parse_time_flag(const std::string& flag, std::string_view text);

}  // namespace freshet
