#pragma once

#include <string>
#include <vector>

namespace freshet {

// The words of a text in any script, without letter case and accents. An ideograph is a word of its own.
std::vector<std::string> words_of(std::string_view text);

}  // namespace freshet
