#pragma once

#include <cstdint>
#include <string_view>

#include "engine/base/text.h"

namespace freshet {

// Consumes a text from the front. A method that finds no match consumes nothing.
struct TextCursor {
  std::string_view rest;

  bool done() const { return rest.empty(); }
  char peek() const { return rest.empty() ? '\0' : rest.front(); }

  bool take(char letter) {
    if (rest.empty() || ascii_lower(rest.front()) != letter) return false;
    rest.remove_prefix(1);
    return true;
  }

  // Matches the word in any letter case. `word` must be in lower case.
  bool take(std::string_view word) {
    if (rest.size() < word.size()) return false;
    for (std::size_t at = 0; at < word.size(); ++at) {
      if (ascii_lower(rest[at]) != word[at]) return false;
    }
    rest.remove_prefix(word.size());
    return true;
  }

  template <class Test>
  std::string_view take_while(Test test) {
    std::size_t size = 0;
    while (size < rest.size() && test(rest[size])) ++size;
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }

  std::string_view digits() {
    return take_while([](char letter) { return is_digit(letter); });
  }
  void skip_spaces() {
    take_while([](char letter) { return letter == ' ' || letter == '\t'; });
  }
};

// There must be at most 19 digits.
constexpr std::uint64_t value_of_digits(std::string_view digits) {
  std::uint64_t value = 0;
  for (const char digit : digits) value = value * 10 + static_cast<std::uint64_t>(digit - '0');
  return value;
}

// Recognises a text such as 1.23457E+18. Spreadsheets save long ids in this form, which loses their last digits.
constexpr bool is_rounded_by_spreadsheet(std::string_view text) {
  return text.size() >= 7 && text.size() <= 11 && is_digit(text[0]) && (text[1] == '.' || text[1] == ',') &&
         text.substr(text.size() - 4, 2) == "E+" && is_digit(text[2]) && is_digit(text.back());
}

}  // namespace freshet
