#pragma once

#include <optional>
#include <string>

namespace boost::json {
class value;
}

namespace freshet {

// On one line, as boost::json::serialize, which however writes 0.25 as 2.5E-1. Here a fraction has so many decimals, or
// else as few as it needs.
std::string json_text(const boost::json::value& json, std::optional<int> decimals = std::nullopt);

// An object of one field, for callers that can then do without Boost.JSON's headers.
std::string json_of_field(std::string_view name, std::string_view text);

}  // namespace freshet
