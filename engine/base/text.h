#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet {

// These handle ASCII only, whatever the locale.
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr char ascii_lower(char letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; }
constexpr bool is_letter(char letter) { return ascii_lower(letter) >= 'a' && ascii_lower(letter) <= 'z'; }
std::string lowercase(std::string_view text);

// Lets a hash map with string keys be searched with a string_view.
struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

std::string_view trimmed(std::string_view text);
constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}
// Replaces control characters with spaces, so that users' text cannot forge a log line or steer a terminal.
std::string printable(std::string text);
// Returns the word with the smallest edit distance from the text, for "did you mean" messages.
std::string nearest_word(std::string_view text, const std::vector<std::string>& words);

}  // namespace freshet
