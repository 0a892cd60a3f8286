#include "engine/base/words.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "engine/base/text.h"

namespace freshet {
namespace {

enum class Script : std::uint8_t { kNone, kSpaced, kJoined, kIdeograph };

// A letter with its marks, or a syllable of Hangul.
struct Glyph {
  std::string bytes;
  Script script = Script::kNone;
};

std::vector<utf8proc_int32_t> folded_letters(std::string_view text) {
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
  return letters;
}

Script script_of(utf8proc_int32_t letter) {
  const auto is_in = [letter](utf8proc_int32_t first, utf8proc_int32_t end) { return letter >= first && letter < end; };
  const utf8proc_category_t category = utf8proc_category(letter);
  if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO) return Script::kNone;
  if (is_in(0x3400, 0xa000) || is_in(0x20000, 0x40000)) return Script::kIdeograph;
  // The ranges are Thai and Lao, Myanmar, Hangul jamo (into which syllables were decomposed), Khmer, and kana.
  const bool is_joined = is_in(0xe00, 0xf00) || is_in(0x1000, 0x10a0) || is_in(0x1100, 0x1200) ||
                         is_in(0x1780, 0x1800) || is_in(0x3040, 0x3100);
  return is_joined ? Script::kJoined : Script::kSpaced;
}

std::vector<Glyph> glyphs_of(std::string_view text) {
  std::vector<Glyph> glyphs;
  for (const utf8proc_int32_t letter : folded_letters(text)) {
    // Drop accents. The marks of other scripts are part of their words.
    if (letter >= 0x300 && letter < 0x370) continue;
    const utf8proc_category_t category = utf8proc_category(letter);
    const bool is_mark = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
    const bool ends_syllable = letter >= 0x1160 && letter < 0x1200;
    if (glyphs.empty() || glyphs.back().script == Script::kNone || !(is_mark || ends_syllable))
      glyphs.push_back({"", script_of(letter)});
    std::array<utf8proc_uint8_t, 4> bytes{};
    glyphs.back().bytes.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(letter, bytes.data()));
  }
  return glyphs;
}

std::string spelling_of(std::span<const Glyph> glyphs) {
  std::string text;
  for (const Glyph& glyph : glyphs) text += glyph.bytes;
  return text;
}

// Adds the word and its first and last four letters, since compounds share their ends and inflections share their
// start. Every part costs memory and time, so the inner 4-grams are added only for words long enough to be a compound
// of three.
void add_spaced_word(std::span<const Glyph> word, TextTerms& terms) {
  constexpr std::size_t kPart = 4, kShortestCompound = 13;
  const std::string& text = terms.words.emplace_back(spelling_of(word));
  if (word.size() < kPart || std::ranges::any_of(text, is_digit)) return;
  const std::size_t last = word.size() - kPart,
                    step = word.size() >= kShortestCompound ? 1 : std::max<std::size_t>(last, 1);
  for (std::size_t at = 0; at <= last; at += step) terms.parts.push_back(spelling_of(word.subspan(at, kPart)));
}

// The first and last characters are added as parts, since a noun may be a single character at either end of a run.
void add_joined_words(std::span<const Glyph> run, TextTerms& terms) {
  if (run.size() == 1) terms.words.push_back(run[0].bytes);
  for (std::size_t at = 0; at + 1 < run.size(); ++at) terms.words.push_back(spelling_of(run.subspan(at, 2)));
  terms.parts.insert(terms.parts.end(), {run.front().bytes, run.back().bytes});
}

void add_ideographs(std::span<const Glyph> run, TextTerms& terms) {
  for (const Glyph& glyph : run) terms.words.push_back(glyph.bytes);
  for (std::size_t at = 0; at + 1 < run.size(); ++at) terms.parts.push_back(spelling_of(run.subspan(at, 2)));
}

}  // namespace

TextTerms terms_of_text(std::string_view text) {
  const std::vector<Glyph> glyphs = glyphs_of(text);
  TextTerms terms;
  for (auto first = glyphs.begin(), end = first; first != glyphs.end(); first = end) {
    end = std::find_if(first, glyphs.end(), [first](const Glyph& glyph) { return glyph.script != first->script; });
    if (first->script == Script::kSpaced) add_spaced_word({first, end}, terms);
    if (first->script == Script::kJoined) add_joined_words({first, end}, terms);
    if (first->script == Script::kIdeograph) add_ideographs({first, end}, terms);
  }
  return terms;
}

}  // namespace freshet
