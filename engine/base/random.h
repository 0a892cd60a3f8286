#pragma once

#include <cstdint>
#include <numeric>

namespace freshet {

// SplitMix64. Unlike the standard distributions it gives the same numbers everywhere, and its state is one word.
struct Random {
  std::uint64_t state = 0;

  std::uint64_t next() {
    std::uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  // Returns a number in [0, bound). The bound must be at most 2^32.
  std::uint32_t below(std::uint64_t bound) { return static_cast<std::uint32_t>(((next() >> 32) * bound) >> 32); }
  // Returns a number in [0, 1).
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
};

// Returns a random stride that is coprime to `count`. Stepping by it, modulo `count`, visits every number once in a
// scattered order, without the memory that a shuffle needs.
inline std::uint64_t stride_through(std::uint64_t count, Random& random) {
  std::uint64_t stride = 0;
  while (std::gcd(stride, count) != 1) stride = 1 + random.below(count);
  return stride;
}

}  // namespace freshet
