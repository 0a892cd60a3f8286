#pragma once

#include <cstdint>
#include <utility>

namespace freshet {

// The SIMD instruction set, which is chosen at run time. No variant fuses a multiplication with an addition, or adds in
// another order, so all give the same bits. GCC 12's `target_clones` is not used, because its clones cannot throw and
// crash under ThreadSanitizer.

enum class VectorCode : std::uint8_t { kPortable, kAvx2, kAvx512 };

inline VectorCode best_vector_code() {
#ifdef __x86_64__
  __builtin_cpu_init();
  // Processors that are too old to have VBMI2 lower their clock speed for AVX-512.
  if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return VectorCode::kAvx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return VectorCode::kAvx2;
#endif
  return VectorCode::kPortable;
}

// Only tests change it.
inline VectorCode vector_code = best_vector_code();

#ifdef __x86_64__
template <class Work, class... Arguments>
[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten]] decltype(auto) with_avx2(Work work) {
  return work(Arguments()...);
}

template <class Work, class... Arguments>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,bmi,bmi2,popcnt"), gnu::flatten]] decltype(auto) with_avx512(
    Work work) {
  return work(Arguments()...);
}
#endif

// Calls `work`. If the processor has AVX2, it runs a copy that is compiled for AVX2, with its callees inlined.
template <class Work>
decltype(auto) vectorised(Work work) {
#ifdef __x86_64__
  if (vector_code != VectorCode::kPortable) return with_avx2(std::move(work));
#endif
  return work();
}

}  // namespace freshet
