#include "connectors/formats/spelling_watch.h"

#include <bit>
#include <utility>

#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr int kSpellingSlotBits = 13;

}  // namespace

// FNV-1a.
SpellingWatch::Spelling::Spelling(std::string_view id) : letters(0xcbf29ce484222325) {
  for (const char letter : id) {
    const char lower = ascii_lower(letter);
    letters = (letters ^ static_cast<unsigned char>(lower)) * 0x100000001b3;
    capitals = std::rotl(capitals, 1) ^ (lower != letter ? 1U : 0U);
  }
}

std::size_t SpellingWatch::Spelling::slot() const { return letters * 0x9e3779b97f4a7c15 >> (64 - kSpellingSlotBits); }

bool SpellingWatch::note(std::string_view id) {
  if (spellings_.empty()) spellings_.resize(std::size_t{1} << kSpellingSlotBits);
  const Spelling spelling(id), last = std::exchange(spellings_[spelling.slot()], spelling);
  return last.letters == spelling.letters && last.capitals != spelling.capitals;
}

bool SpellingWatch::has_seen(std::string_view id) const {
  const Spelling spelling(id);
  return !spellings_.empty() && spellings_[spelling.slot()].letters == spelling.letters;
}

}  // namespace freshet
