#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace freshet {

// Remembers how some thousands of recent ids were spelled, in a fixed space and without the ids themselves.
class SpellingWatch {
 public:
  // Whether this id was last seen in another letter case.
  bool note(std::string_view id);
  bool has_seen(std::string_view id) const;

 private:
  struct Spelling {
    std::uint64_t letters = 0;   // A hash of the id in lower case.
    std::uint64_t capitals = 0;  // A bit for each place.

    explicit Spelling(std::string_view id = {});
    std::size_t slot() const;
  };

  std::vector<Spelling> spellings_;
};

}  // namespace freshet
