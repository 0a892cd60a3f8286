#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet {

// The values of a row's primary key, from the JSON of its record's key. None unless that is an object.
std::vector<std::string> primary_key_in(std::string_view key_json);

}  // namespace freshet
