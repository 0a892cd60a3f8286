#pragma once

#include <cstdint>
#include <utility>

namespace freshet {

// Vector code that is chosen at run time. No path fuses a product with a sum, or adds in another order, so all give the
// same bits. GCC 12's own function clones cannot throw, and crash under ThreadSanitizer.

enum class VectorCode : std::uint8_t { kPortable, kAvx2, kAvx512 };

inline VectorCode best_vector_code() {
#ifdef __x86_64__
  __builtin_cpu_init();
  // Processors from before VBMI2 slow down for AVX-512.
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

// Calls `work`, compiled for AVX2 where there is that, with all of its callees that can be inlined.
template <class Work>
decltype(auto) vectorised(Work work) {
#ifdef __x86_64__
  if (vector_code != VectorCode::kPortable) return with_avx2(std::move(work));
#endif
  return work();
}

}  // namespace freshet
