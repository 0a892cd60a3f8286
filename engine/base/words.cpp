#include "engine/base/words.h"

#include <utf8proc.h>
#include <array>

namespace freshet {

std::vector<std::string> words_of(std::string_view text) {
  constexpr auto kFolded =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
  const auto fold = [text](std::vector<utf8proc_int32_t>& into) {
    return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), into.data(),
                              std::ssize(into), kFolded);
  };
  std::vector<utf8proc_int32_t> letters(text.size());
  const std::size_t size = std::max<utf8proc_ssize_t>(0, fold(letters));
  const bool was_cut = size > letters.size();
  letters.resize(size);
  if (was_cut) fold(letters);

  std::vector<std::string> words;
  bool in_word = false;
  for (const utf8proc_int32_t letter : letters) {
    if (letter >= 0x300 && letter < 0x370) continue;  // Accents. The marks of other scripts are part of their words.
    const utf8proc_category_t category = utf8proc_category(letter);
    const bool is_letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
    const bool is_ideograph = letter >= 0x3400 && letter < 0xa000;
    if (is_letter && (!in_word || is_ideograph)) words.emplace_back();
    in_word = is_letter && !is_ideograph;
    std::array<utf8proc_uint8_t, 4> bytes{};
    if (is_letter) words.back().append(bytes.begin(), bytes.begin() + utf8proc_encode_char(letter, bytes.data()));
  }
  return words;
}

}  // namespace freshet
