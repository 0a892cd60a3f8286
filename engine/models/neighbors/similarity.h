#pragma once

#include <cmath>

#include "engine/cells/cell.h"
#include "engine/settings/settings.h"

namespace freshet {

// Sums over the cells that two rows have in common, in hundredths. A term is at most 4e10, the square of the widest
// difference between two ratings, so 64 bits hold the sums of 230 million such cells.
struct PairSums {
  std::int64_t n = 0, xy = 0, xx = 0, yy = 0, x = 0, y = 0;
};

// Sums over all of one row's cells.
struct RowSums {
  std::int64_t n = 0, squares = 0;

  void add(Hundredths value, int sign) {
    n += sign;
    squares += std::int64_t{sign} * value * value;
  }
  bool operator==(const RowSums&) const = default;
};

inline bool counts_in(Similarity similarity, const Cell& cell) {
  return similarity == Similarity::kCosine || similarity == Similarity::kJaccard ? !cell.disliked() : cell.rated();
}

// Returns the similarity times n / (n + shrink), or 0 if it is undefined. Swapping the rows gives the same bits.
inline double score_of(Similarity similarity, const PairSums& pair, const RowSums& left, const RowSums& right,
                       double shrink) {
  const auto real = [](auto integer) { return static_cast<double>(integer); };
  const auto centred = [&](std::int64_t products, std::int64_t first, std::int64_t second) {
    return real(static_cast<__int128>(pair.n) * products - static_cast<__int128>(first) * second);
  };
  double above = real(pair.xy), below = 0;
  switch (similarity) {
    case Similarity::kCosine: below = std::sqrt(real(left.squares) * real(right.squares)); break;
    case Similarity::kJaccard:
      above = real(pair.n);
      below = real(left.n + right.n - pair.n);
      break;
    case Similarity::kMsd:
      above = real(pair.n * 10'000);
      below = real(pair.n * 10'000 + pair.xx + pair.yy - 2 * pair.xy);
      break;
    case Similarity::kPearson:
      above = centred(pair.xy, pair.x, pair.y);
      below = std::sqrt(centred(pair.xx, pair.x, pair.x) * centred(pair.yy, pair.y, pair.y));
      break;
    case Similarity::kCosineCorated:
    case Similarity::kPearsonBaseline: below = std::sqrt(real(pair.xx) * real(pair.yy));
  }
  return below > 0 && pair.n > 0 ? above * real(pair.n) / (below * (real(pair.n) + shrink)) : 0;
}

// The score is rounded to a float before ranking, so that equal fractions such as 1/3 and 2/6 always tie.
struct Neighbor {
  Id id = 0;
  float score = 0;
  std::uint32_t support = 0;

  bool operator==(const Neighbor&) const = default;
};

}  // namespace freshet
