#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet {

struct TextTerms {
  // Without letter case and accents. An ideograph is a word of its own. In kana, Hangul, Thai and other scripts that
  // join their words, each two neighbouring characters are one.
  std::vector<std::string> words;
  // What words that differ may share: the ends of a word, every stretch of a compound, and pairs with an ideograph.
  std::vector<std::string> parts;
};

// Of a text in any script, with no dictionary.
TextTerms terms_of_text(std::string_view text);
inline std::vector<std::string> words_of(std::string_view text) { return terms_of_text(text).words; }

}  // namespace freshet
