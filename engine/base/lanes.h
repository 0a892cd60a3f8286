#pragma once

#include <cmath>
#include <cstddef>

#include "engine/base/prefetch.h"
#include "engine/base/vectorised.h"

// Arithmetic on short vectors whose sizes are multiples of kLanes. Sums are taken in an order that does not depend on
// addresses, so a vector gives the same bits wherever it was allocated.
namespace freshet {

inline constexpr std::size_t kLanes = 8;
using Lanes [[gnu::vector_size(kLanes * sizeof(float)), gnu::aligned(alignof(float))]] = float;

constexpr std::size_t whole_lanes(std::size_t size) { return (size + kLanes - 1) / kLanes * kLanes; }

[[gnu::always_inline]] inline Lanes& lanes(float* values) { return *reinterpret_cast<Lanes*>(values); }
[[gnu::always_inline]] inline const Lanes& lanes(const float* values) {
  return *reinterpret_cast<const Lanes*>(values);
}

[[gnu::always_inline]] inline float sum_of(const Lanes& values) {
  const auto four =
      __builtin_shufflevector(values, values, 0, 1, 2, 3) + __builtin_shufflevector(values, values, 4, 5, 6, 7);
  const auto two = four + __builtin_shufflevector(four, four, 2, 3, 2, 3);
  return two[0] + two[1];
}

inline float sum_of(const float* values, std::size_t size) {
  Lanes sum = {};
  for (std::size_t at = 0; at < size; at += kLanes) sum += lanes(values + at);
  return sum_of(sum);
}

inline float dot(const float* a, const float* b, std::size_t size) {
  Lanes sum = {};
  for (std::size_t at = 0; at < size; at += kLanes) sum += lanes(a + at) * lanes(b + at);
  return sum_of(sum);
}

// The Euclidean length. It is never 0, so it is safe to divide by.
inline float length_of(const float* a, std::size_t size) { return std::sqrt(dot(a, a, size) + 1e-20F); }

inline float squared_distance(const float* a, const float* b, std::size_t size) {
  Lanes sum = {};
  for (std::size_t at = 0; at < size; at += kLanes) {
    const Lanes difference = lanes(a + at) - lanes(b + at);
    sum += difference * difference;
  }
  return sum_of(sum);
}

}  // namespace freshet
