#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/vectorised.h"

// Fast approximations for the inner loops of ranking. They work on the bit patterns of non-negative floats, which sort
// in the same order as the numbers do.
namespace freshet {

// The error is at most 0.01.
inline float rough_log2(float number) {
  const auto bits = std::bit_cast<std::uint32_t>(number);
  const float fraction = std::bit_cast<float>((bits & 0x007fffffU) | 0x3f800000U) - 1;
  return static_cast<float>(static_cast<int>(bits >> 23) - 127) + fraction * (1.3466F - 0.3466F * fraction);
}

// The error is at most 0.3%. The exponent must not be positive, and one below -100 gives 0.
inline float rough_exp2(float exponent) {
  const float shifted = std::max(exponent, -101.0F) + 127;
  const auto whole = static_cast<std::int32_t>(shifted);
  const float fraction = shifted - static_cast<float>(whole);
  const float power = std::bit_cast<float>(whole << 23) * (1 + fraction * (0.6602F + 0.3398F * fraction));
  return exponent < -100 ? 0 : power;
}

inline constexpr float kLogOfTwo = 0.693147F;
inline float rough_log(float number) { return kLogOfTwo * rough_log2(number); }
inline float rough_exp(float exponent) {
  return exponent > 0 ? 1 / rough_exp2(-std::min(exponent, 60.0F) / kLogOfTwo) : rough_exp2(exponent / kLogOfTwo);
}

// An approximate top-k selection among fewer than 65,536 values. The values are rounded to a logarithmic scale with
// sixteen steps for each doubling. No loop branches on a value.
class RoughTop {
 public:
  // Returns the indexes, in ascending order, of the `count` greatest values and of any that tie with the last of them
  // after rounding. Values of 0 are left out. The result is valid until the next call.
  template <class ValueAt>
  std::span<const std::uint16_t> find(std::size_t size, std::size_t count, ValueAt value_at) {
    return vectorised([=, this] { return select(size, count, value_at); });
  }

  // Turns a score between -100 and 100 into a value for `find`. The result is roughly 2^score.
  static float on_scale(float score) {
    return std::bit_cast<float>(static_cast<std::int32_t>((score + 127) * 0x1p23F));
  }

  bool is_on_last_step(std::size_t place) const { return steps_[place] == last_step_; }

 private:
  static constexpr std::size_t kPadding = 16;

  template <class ValueAt>
  std::span<const std::uint16_t> select(std::size_t size, std::size_t count, ValueAt value_at) {
    const std::size_t padded = (size / kPadding + 1) * kPadding;
    if (steps_.size() < padded) {
      steps_.resize(padded);
      places_.resize(padded);
    }
    std::int16_t* const steps = steps_.data();
    std::fill_n(steps + padded - kPadding, kPadding, 0);
    for (std::size_t at = 0; at < size; ++at)
      steps[at] = static_cast<std::int16_t>(std::bit_cast<std::uint32_t>(value_at(at)) >> 19);

    std::int16_t top = 0;
    for (std::size_t at = 0; at < padded; ++at) top = std::max(top, steps[at]);
    const auto count_above = [&](std::int16_t step) {
      std::uint16_t above = 0;
      for (std::size_t at = 0; at < padded; ++at) above += static_cast<std::uint16_t>(steps[at] > step);
      return above;
    };
    // Search for the highest step that `count` values exceed. It is usually near the top, so try that range first.
    auto below = static_cast<std::int16_t>(std::max(top - 128, 0));
    const bool is_near = count_above(below) >= count;
    if (!is_near) below = 0;
    for (int bit = is_near ? 64 : count_above(0) > count ? 2048 : 0; bit > 0; bit /= 2) {
      const bool enough = count_above(static_cast<std::int16_t>(below + bit)) >= count;
      below = static_cast<std::int16_t>(below + (bit & -static_cast<int>(enough)));
    }
    last_step_ = below + 1;
    std::uint16_t* next = places_.data();
    for (std::size_t at = 0; at < size; ++at) {
      *next = static_cast<std::uint16_t>(at);
      next += static_cast<int>(steps[at] > below);
    }
    return {places_.data(), next};
  }

  std::vector<std::int16_t> steps_;
  std::vector<std::uint16_t> places_;
  int last_step_ = 0;
};

}  // namespace freshet
