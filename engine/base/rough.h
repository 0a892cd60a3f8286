#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/vectorised.h"

// Approximations for the inner loops of ranking. They work on the bits of floats that are not negative, which order as
// the numbers do.
namespace freshet {

// Good to 0.01.
inline float rough_log2(float number) {
  const auto bits = std::bit_cast<std::uint32_t>(number);
  const float fraction = std::bit_cast<float>((bits & 0x007fffffU) | 0x3f800000U) - 1;
  return static_cast<float>(static_cast<int>(bits >> 23) - 127) + fraction * (1.3466F - 0.3466F * fraction);
}

// Good to 0.3%, for exponents up to 0. It gives 0 below -100.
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

// Finds the greatest of fewer than 65,536 values, on a scale with sixteen steps to a doubling. Its loops have no branch
// that depends on a value.
class RoughTop {
 public:
  // The places, in order, of the `count` greatest values and of those on the same step as the last. None whose value
  // is 0. The result lasts until the next call.
  template <class ValueAt>
  std::span<const std::uint16_t> find(std::size_t size, std::size_t count, ValueAt value_at) {
    return vectorised([=, this] { return select(size, count, value_at); });
  }

  // A value that doubles about as `score` grows by 1, for a score within 100 of 0.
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
    // The highest step that `count` values exceed. It is seldom far from the top.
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
