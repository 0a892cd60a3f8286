#pragma once

#include <array>
#include <cstring>

#include "engine/models/neighbors/similarity.h"

namespace freshet {

// A kernel keeps only the pair sums that one similarity needs. The first sum is always the support. Each kernel has:
//   terms     what one pair of values adds to the sums
//   expand    the sums in the form that `score_of` reads
//   estimate  the similarity as a fraction, accurate to five digits, in a form that vectorises

// The totals of a whole row that `estimate` needs.
struct RowScale {
  float size = 0, norm = 0;
};

struct Fraction {
  float above = 0, below = 0;
};

struct CosineKernel {
  static constexpr Similarity kSimilarity = Similarity::kCosine;
  static constexpr std::size_t kSums = 2;
  static std::array<std::int64_t, kSums> terms(std::int64_t x, std::int64_t y) { return {1, x * y}; }
  static PairSums expand(const auto* sums) { return {.n = sums[0], .xy = sums[1]}; }
  static Fraction estimate(const auto* sums, RowScale left, RowScale right) {
    return {static_cast<float>(sums[1]), left.norm * right.norm};
  }
};

struct JaccardKernel {
  static constexpr Similarity kSimilarity = Similarity::kJaccard;
  static constexpr std::size_t kSums = 1;
  static std::array<std::int64_t, kSums> terms(std::int64_t /*x*/, std::int64_t /*y*/) { return {1}; }
  static PairSums expand(const auto* sums) { return {.n = sums[0]}; }
  static Fraction estimate(const auto* sums, RowScale left, RowScale right) {
    const auto shared = static_cast<float>(sums[0]);
    return {shared, left.size + right.size - shared};
  }
};

struct MsdKernel {
  static constexpr Similarity kSimilarity = Similarity::kMsd;
  static constexpr std::size_t kSums = 2;
  static std::array<std::int64_t, kSums> terms(std::int64_t x, std::int64_t y) { return {1, (x - y) * (x - y)}; }
  // The score reads only xx + yy - 2xy, which is the sum kept here.
  static PairSums expand(const auto* sums) { return {.n = sums[0], .xx = sums[1]}; }
  static Fraction estimate(const auto* sums, RowScale /*left*/, RowScale /*right*/) {
    const float scaled = static_cast<float>(sums[0]) * 1e4F;
    return {scaled, scaled + static_cast<float>(sums[1])};
  }
};

struct CoratedKernel {
  static constexpr Similarity kSimilarity = Similarity::kCosineCorated;
  static constexpr std::size_t kSums = 4;
  static std::array<std::int64_t, kSums> terms(std::int64_t x, std::int64_t y) { return {1, x * y, x * x, y * y}; }
  static PairSums expand(const auto* sums) { return {sums[0], sums[1], sums[2], sums[3]}; }
  static Fraction estimate(const auto* sums, RowScale /*left*/, RowScale /*right*/) {
    return {static_cast<float>(sums[1]), std::sqrt(static_cast<float>(sums[2]) * static_cast<float>(sums[3]))};
  }
};

struct PearsonKernel {
  static constexpr Similarity kSimilarity = Similarity::kPearson;
  static constexpr std::size_t kSums = 6;
  static std::array<std::int64_t, kSums> terms(std::int64_t x, std::int64_t y) {
    return {1, x * y, x * x, y * y, x, y};
  }
  static PairSums expand(const auto* sums) { return {sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]}; }
  static Fraction estimate(const auto* sums, RowScale /*left*/, RowScale /*right*/) {
    const auto sum = [sums](int at) { return static_cast<double>(sums[at]); };
    // The subtractions lose precision unless the products are exact in a double. If they are not, estimate the highest
    // similarity, so that the exact score decides.
    const bool exact = sum(0) * (sum(2) + sum(3)) < 0x1p53;
    const auto spread = [&](int squares, int values) {
      return static_cast<float>(sum(0) * sum(squares) - sum(values) * sum(values));
    };
    return {exact ? static_cast<float>(sum(0) * sum(1) - sum(4) * sum(5)) : 1,
            exact ? std::sqrt(spread(2, 4) * spread(3, 5)) : 1};
  }
};

// Adds or subtracts one pair of values. The arithmetic is unsigned, because a sum may overflow temporarily.
template <class Kernel, int kSign, class Int>
void add_pair(Hundredths x, Hundredths y, Int* sums) {
  const auto terms = Kernel::terms(x, y);
  if constexpr (Kernel::kSums * sizeof(Int) == 8 && Kernel::kSums == 2) {
    // Update both sums with one 64-bit addition. The support is in the low half and never ends up negative, so any
    // borrows from the high half cancel.
    std::uint64_t both = 0;
    std::memcpy(&both, sums, sizeof both);
    both += kSign * (1 + (static_cast<std::uint64_t>(terms[1]) << 32));
    std::memcpy(sums, &both, sizeof both);
  } else {
    using Wrapping = std::make_unsigned_t<Int>;
    for (std::size_t at = 0; at < Kernel::kSums; ++at)
      sums[at] = static_cast<Int>(static_cast<Wrapping>(sums[at]) + static_cast<Wrapping>(kSign * terms[at]));
  }
}

template <class Visit>
decltype(auto) with_kernel(Similarity similarity, Visit&& visit) {
  switch (similarity) {
    case Similarity::kCosine: return visit(CosineKernel());
    case Similarity::kJaccard: return visit(JaccardKernel());
    case Similarity::kMsd: return visit(MsdKernel());
    case Similarity::kPearson: return visit(PearsonKernel());
    default: return visit(CoratedKernel());
  }
}

}  // namespace freshet
