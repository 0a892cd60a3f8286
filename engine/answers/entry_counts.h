#pragma once

#include <cstdint>

namespace freshet {

// The entries of a scenario's lists since it first got an impression, and those of them that explore.
struct EntryCounts {
  struct Count {
    std::uint64_t entries = 0, explore = 0;
  };

  Count served, published;
};

}  // namespace freshet
