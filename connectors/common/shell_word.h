#pragma once

#include <boost/algorithm/string/replace.hpp>
#include <string>

namespace freshet {

// The text as one word of a shell command, in quotes if it needs them.
inline std::string shell_word(const std::string& text) {
  constexpr const char* kSafe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,=/";
  if (!text.empty() && text.find_first_not_of(kSafe) == std::string::npos) return text;
  return "'" + boost::replace_all_copy(text, "'", "'\\''") + "'";
}

}  // namespace freshet
