#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

// Approximations for the inner loops of ranking. They work on the bits of floats that are not negative, which order as
// the numbers do.
namespace freshet {

// Good to 0.01.
inline float rough_log2(float number) {
  const auto bits = std::bit_cast<std::uint32_t>(number);
  const float fraction = std::bit_cast<float>((bits & 0x007fffffU) | 0x3f800000U) - 1;
  return static_cast<float>(static_cast<int>(bits >> 23) - 127) + fraction * (1.3466F - 0.3466F * fraction);
}

// A value that the `count` greatest reach, and few others.
inline float rough_cutoff(std::span<const float> values, std::size_t count) {
  constexpr std::uint32_t kDroppedBits = 19, kSteps = 160;  // Sixteen steps to a doubling.
  std::uint32_t top = 0;
  for (float value : values) top = std::max(top, std::bit_cast<std::uint32_t>(value) >> kDroppedBits);
  std::array<std::uint32_t, kSteps + 1> counts{};
  for (float value : values) ++counts[std::min(top - (std::bit_cast<std::uint32_t>(value) >> kDroppedBits), kSteps)];
  std::size_t reached = 0;
  for (std::uint32_t step = 0; step < std::min(kSteps, top); ++step) {
    if ((reached += counts[step]) >= count) return std::bit_cast<float>((top - step) << kDroppedBits);
  }
  return 0;
}

}  // namespace freshet
