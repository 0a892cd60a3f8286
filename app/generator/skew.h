#pragma once

#include <algorithm>
#include <cmath>

#include "engine/base/random.h"

namespace freshet {

// Draws a number in [0, count), with a probability proportional to 1 / (number + head).
inline std::size_t draw_skewed(Random& random, std::size_t count, double head) {
  const double drawn = head * (std::pow(1 + static_cast<double>(count) / head, random.unit()) - 1);
  return std::min(static_cast<std::size_t>(drawn), count - 1);
}

}  // namespace freshet
