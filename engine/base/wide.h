#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "engine/base/vectorised.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace freshet {

// Arithmetic on sixteen floats at a time, for the kernels that are worth compiling for AVX-512 too.

inline constexpr std::size_t kWide = 16;

constexpr std::size_t whole_wides(std::size_t size) { return (size + kWide - 1) / kWide * kWide; }

// One SIMD register of floats. Each instruction set has its own version of these four operations, because portable code
// for them would be compiled to one scalar instruction for each lane.
struct PortableRegister {
  using Floats [[gnu::vector_size(16), gnu::aligned(4)]] = float;
  using Integers [[gnu::vector_size(16)]] = std::int32_t;
  static void fill(Floats& values, float value) { values = value - Floats{}; }
  static void raise(Floats& values, const Floats& least) { values = values > least ? values : least; }
  static void lower(Floats& values, const Floats& most) { values = values < most ? values : most; }
  static void root(Floats& values) {
    for (int at = 0; at < 4; ++at) values[at] = __builtin_sqrtf(values[at]);
  }
};

#ifdef __x86_64__
struct Avx2Register {
  using Floats [[gnu::vector_size(32), gnu::aligned(4)]] = float;
  using Integers [[gnu::vector_size(32)]] = std::int32_t;
  [[gnu::target("avx2")]] static void fill(Floats& values, float value) { values = _mm256_set1_ps(value); }
  [[gnu::target("avx2")]] static void raise(Floats& values, const Floats& least) {
    values = _mm256_max_ps(values, least);
  }
  [[gnu::target("avx2")]] static void lower(Floats& values, const Floats& most) {
    values = _mm256_min_ps(values, most);
  }
  [[gnu::target("avx2")]] static void root(Floats& values) { values = _mm256_sqrt_ps(values); }
};

struct Avx512Register {
  using Floats [[gnu::vector_size(64), gnu::aligned(4)]] = float;
  using Integers [[gnu::vector_size(64)]] = std::int32_t;
  [[gnu::target("avx512f")]] static void fill(Floats& values, float value) { values = _mm512_set1_ps(value); }
  [[gnu::target("avx512f")]] static void raise(Floats& values, const Floats& least) {
    values = _mm512_maskz_max_ps(0xffff, values, least);
  }
  [[gnu::target("avx512f")]] static void lower(Floats& values, const Floats& most) {
    values = _mm512_maskz_min_ps(0xffff, values, most);
  }
  [[gnu::target("avx512f")]] static void root(Floats& values) { values = _mm512_maskz_sqrt_ps(0xffff, values); }
};
#endif

template <class Register>
class Wide {
  using Floats = typename Register::Floats;
  static constexpr std::size_t kWidth = sizeof(Floats) / sizeof(float), kParts = kWide / kWidth;

 public:
  // How many Wides a kernel can use as accumulators without running out of registers.
  static constexpr std::size_t kSums = kParts == 1 ? 16 : 12 / kParts;

  Wide() = default;
  Wide(float value) {
    each([&](std::size_t at) { Register::fill(parts_[at], value); });
  }

  static Wide load(const float* values) {
    Wide loaded;
    each([&](std::size_t at) { loaded.parts_[at] = *reinterpret_cast<const Floats*>(values + at * kWidth); });
    return loaded;
  }
  void store(float* values) const {
    each([&](std::size_t at) { *reinterpret_cast<Floats*>(values + at * kWidth) = parts_[at]; });
  }
  void add_to(float* values) const { (load(values) + *this).store(values); }

  Wide& operator+=(const Wide& other) { return *this = *this + other; }
  friend Wide operator+(const Wide& left, const Wide& right) {
    return left.with(right, [](Floats& own, const Floats& other) { own += other; });
  }
  friend Wide operator-(const Wide& left, const Wide& right) {
    return left.with(right, [](Floats& own, const Floats& other) { own -= other; });
  }
  friend Wide operator*(const Wide& left, const Wide& right) {
    return left.with(right, [](Floats& own, const Floats& other) { own *= other; });
  }
  friend Wide operator/(const Wide& left, const Wide& right) {
    return left.with(right, [](Floats& own, const Floats& other) { own /= other; });
  }
  Wide at_least(const Wide& least) const {
    return with(least, [](Floats& own, const Floats& other) { Register::raise(own, other); });
  }
  Wide at_most(const Wide& most) const {
    return with(most, [](Floats& own, const Floats& other) { Register::lower(own, other); });
  }

  Wide sqrt() const {
    return with(*this, [](Floats& own, const Floats&) { Register::root(own); });
  }

  // The result has a float's precision for exponents between -80 and 80.
  Wide exp() const {
    return with(*this, [](Floats& own, const Floats& exponent) {
      const auto shifted = __builtin_convertvector(exponent * 1.442695F + 127.5F, typename Register::Integers);
      const Floats doublings = __builtin_convertvector(shifted - 127, Floats);
      const Floats rest = exponent - doublings * 0.693359375F + doublings * 2.1219444e-4F;
      const Floats tail = 1.0F / 6 + rest * (1.0F / 24 + rest * (1.0F / 120 + rest * (1.0F / 720)));
      own = reinterpret_cast<Floats>(shifted << 23) * (1 + rest * (1 + rest * (0.5F + rest * tail)));
    });
  }

  float sum() const {
    const auto four = (quarter<0>() + quarter<2>()) + (quarter<1>() + quarter<3>());
    const auto two = four + __builtin_shufflevector(four, four, 2, 3, 2, 3);
    return two[0] + two[1];
  }

  // Returns a Wide whose lane n is exactly `wide_at(n).sum()`, for a third of the work of sixteen separate sums.
  static Wide sums_of(const auto& wide_at) {
    Wide sums;
    each([&](std::size_t at) { fold<1>(wide_at, at * kWidth, sums.parts_[at]); });
    return sums;
  }

  float greatest() const {
    PortableRegister::Floats four = quarter<0>();
    PortableRegister::raise(four, quarter<1>());
    PortableRegister::raise(four, quarter<2>());
    PortableRegister::raise(four, quarter<3>());
    PortableRegister::raise(four, __builtin_shufflevector(four, four, 2, 3, 2, 3));
    return four[0] > four[1] ? four[0] : four[1];
  }

  // Computes a dot product except for its final sum across the lanes.
  static Wide products(const float* left, const float* right, std::size_t size) {
    Wide sums = load(left) * load(right);
    for (std::size_t at = kWide; at < size; at += kWide) sums += load(left + at) * load(right + at);
    return sums;
  }
  static float dot(const float* left, const float* right, std::size_t size) {
    return products(left, right, size).sum();
  }

  // Replaces the scores with their softmax. A score more than 30 below the greatest counts as 30 below it.
  static void softmax(float* scores, std::size_t size) {
    Wide best = load(scores), sums = 0;
    for (std::size_t at = kWide; at < size; at += kWide) best = best.at_least(load(scores + at));
    best = best.greatest();
    for (std::size_t at = 0; at < size; at += kWide) {
      const Wide powers = (load(scores + at) - best).at_least(-30).exp();
      powers.store(scores + at);
      sums += powers;
    }
    const Wide per_total = 1 / sums.sum();
    for (std::size_t at = 0; at < size; at += kWide) (per_total * load(scores + at)).store(scores + at);
  }

 private:
  static void each(const auto& visit) {
    [&]<std::size_t... kAt>(std::index_sequence<kAt...>) { (visit(kAt), ...); }
    (std::make_index_sequence<kParts>());
  }

  Wide with(const Wide& other, const auto& change) const {
    Wide changed;
    each([&](std::size_t at) {
      changed.parts_[at] = parts_[at];
      change(changed.parts_[at], other.parts_[at]);
    });
    return changed;
  }

  // Fills a register from consecutive Wides, starting at `first`. Each Wide is reduced to `kLeft` partial sums.
  template <std::size_t kLeft>
  static void fold(const auto& wide_at, std::size_t first, Floats& folded) {
    if constexpr (kLeft == kWidth) {
      Wide wide = wide_at(first);
      if constexpr (kParts == 4) {
        wide.parts_[0] += wide.parts_[2];
        wide.parts_[1] += wide.parts_[3];
      }
      if constexpr (kParts > 1) wide.parts_[0] += wide.parts_[1];
      folded = wide.parts_[0];
    } else {
      Floats left, right;
      fold<2 * kLeft>(wide_at, first, left);
      fold<2 * kLeft>(wide_at, first + kWidth / (2 * kLeft), right);
      [&]<std::size_t... kAt>(std::index_sequence<kAt...>) {
        folded = __builtin_shufflevector(left, right, (kAt + kAt / kLeft * kLeft)...) +
                 __builtin_shufflevector(left, right, (kAt + kAt / kLeft * kLeft + kLeft)...);
      }
      (std::make_index_sequence<kWidth>());
    }
  }

  template <std::size_t kNumber>
  PortableRegister::Floats quarter() const {
    constexpr std::size_t kFirst = 4 * kNumber % kWidth;
    const Floats& part = parts_[4 * kNumber / kWidth];
    return __builtin_shufflevector(part, part, kFirst, kFirst + 1, kFirst + 2, kFirst + 3);
  }

  // Clang assumes that a reference to a part is fully aligned, whatever its type says.
  alignas(sizeof(Floats)) Floats parts_[kParts];
};

// Like `vectorised`, but passes `work` a Wide whose type matches the processor's best instruction set.
template <class Work>
decltype(auto) with_wide(Work work) {
#ifdef __x86_64__
  if (vector_code == VectorCode::kAvx512) return with_avx512<Work, Wide<Avx512Register>>(std::move(work));
  if (vector_code == VectorCode::kAvx2) return with_avx2<Work, Wide<Avx2Register>>(std::move(work));
#endif
  return work(Wide<PortableRegister>());
}

// Calls work(size). If the size is kUsual, it is passed as a compile-time constant, so that loops over it unroll.
template <std::size_t kUsual, class Work>
decltype(auto) with_size(std::size_t size, const Work& work) {
  return size == kUsual ? work(std::integral_constant<std::size_t, kUsual>()) : work(size);
}

}  // namespace freshet
