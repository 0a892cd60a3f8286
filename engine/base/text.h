#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet {

// ASCII only, whatever the locale.
std::string lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);
// The word that takes the fewest edits to reach, for "did you mean".
std::string nearest_word(std::string_view text, const std::vector<std::string>& words);

}  // namespace freshet
