#pragma once

#include <cstdint>

namespace freshet {

// Counts the entries in a scenario's lists since its first impression, and how many of them were there for exploration.
struct EntryCounts {
  struct Count {
    std::uint64_t entries = 0, explore = 0;
  };

  Count served, published;
};

}  // namespace freshet
