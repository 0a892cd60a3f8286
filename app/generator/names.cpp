#include "app/generator/names.h"

#include <array>
#include <cctype>
#include <string_view>

namespace freshet {
namespace {

constexpr auto kGivenNames =
    std::to_array<std::string_view>({"ada", "ben",  "cleo", "dev", "eva",  "finn", "gia",  "hugo", "ines", "jun",
                                     "kai", "lena", "milo", "nia", "omar", "pia",  "quin", "rosa", "sami", "tess"});

constexpr auto kAdjectives = std::to_array<std::string_view>(
    {"silent",  "last",   "golden",   "broken",  "hidden", "winter", "little", "distant",
     "crimson", "lost",   "midnight", "wild",    "paper",  "iron",   "second", "hollow",
     "bright",  "secret", "northern", "burning", "glass",  "lonely", "endless"});

struct GenreWords {
  std::string_view genre;
  std::array<std::string_view, 4> nouns;
};

// An item's noun tells its genre, so that one can see whether a list makes sense.
constexpr std::array<GenreWords, kGenres> kGenreWords = {{
    {"sea", {"harbor", "voyage", "tide", "lighthouse"}},
    {"space", {"orbit", "comet", "galaxy", "rocket"}},
    {"crime", {"heist", "alibi", "witness", "detective"}},
    {"romance", {"kiss", "wedding", "heart", "promise"}},
    {"western", {"canyon", "sheriff", "saloon", "prairie"}},
    {"fantasy", {"dragon", "wizard", "castle", "spell"}},
    {"horror", {"crypt", "ghost", "scream", "nightmare"}},
    {"music", {"sonata", "guitar", "chorus", "encore"}},
    {"sport", {"marathon", "champion", "stadium", "derby"}},
    {"food", {"kitchen", "recipe", "feast", "bakery"}},
    {"nature", {"forest", "glacier", "wolf", "meadow"}},
    {"history", {"empire", "pharaoh", "siege", "dynasty"}},
}};

}  // namespace

std::string generated_user(std::size_t number) {
  return std::string(kGivenNames[number % kGivenNames.size()]) + '-' + std::to_string(number / kGivenNames.size() + 1);
}

std::string generated_item(std::size_t number) {
  const auto& nouns = kGenreWords[number % kGenres].nouns;
  // The numbers of adjectives and nouns are coprime, so every pair is used once before a sequel number is needed.
  const std::size_t place = number / kGenres, sequel = place / (kAdjectives.size() * nouns.size());
  std::string name(kAdjectives[(place + 2 * (number % kGenres)) % kAdjectives.size()]);
  name.append("-").append(nouns[place % nouns.size()]);
  return sequel == 0 ? name : name + '-' + std::to_string(sequel + 1);
}

std::string generated_title(std::size_t number) {
  std::string title = generated_item(number);
  for (std::size_t at = 0; at < title.size(); ++at) {
    if (title[at] == '-') title[at] = ' ';
    if (at == 0 || title[at - 1] == ' ') title[at] = static_cast<char>(std::toupper(title[at]));
  }
  return title;
}

std::string generated_genre(std::size_t genre) { return std::string(kGenreWords[genre].genre); }

}  // namespace freshet
