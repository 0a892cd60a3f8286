#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet {

struct TextTerms {
  // The words, in lower case and without accents. Each ideograph is a word of its own. Kana, Hangul, Thai and other
  // scripts that join their words are split into overlapping pairs of characters.
  std::vector<std::string> words;
  // Character n-grams that related words may share: the start and end of a word, every 4-gram of a long compound, and
  // pairs of ideographs.
  std::vector<std::string> parts;
};

// Tokenises a text in any script, without a dictionary.
TextTerms terms_of_text(std::string_view text);
inline std::vector<std::string> words_of(std::string_view text) { return terms_of_text(text).words; }

}  // namespace freshet
