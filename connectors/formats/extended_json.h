#pragma once

#include <string>
#include <string_view>

namespace freshet {

// MongoDB's extended JSON as plain JSON: {"$numberLong":"5"} becomes 5, {"$oid":"ab"} becomes "ab", and a `$date` an
// RFC 3339 text. Whatever else the text holds stays as it is.
std::string plain_json(std::string_view json);

// MongoDB's connector gives a key's id as JSON within a text, so a text id has quotes of its own. Any other id stays.
std::string plain_id(std::string_view id);

}  // namespace freshet
