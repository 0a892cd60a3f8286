#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <iterator>
#include <span>
#include <tuple>

#include "engine/base/types.h"

// On a large state most of the time goes into cache misses. Prefetching many records before using any of them lets the
// misses overlap. No result depends on prefetching.
namespace freshet {

// How many users or rows to prefetch at once: enough to fill the CPU's load queue, and few enough to fit its L1 cache.
inline constexpr std::size_t kLookAhead = 16;

// GCC removes a call that does nothing but prefetch. The empty `asm` keeps it from treating this function as pure.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

// Prefetches the start of a row. The hardware prefetcher takes over in a long one.
inline void prefetch_row(const float* row) {
  for (std::size_t line = 0; line < 3; ++line) prefetch_line(row + 16 * line);
}

template <class Values>
auto few_from(const Values& values, std::size_t first) {
  return std::span(values).subspan(first, std::min(kLookAhead, std::size(values) - first));
}

// The ids of the values that `few_from` returns, copied into one array.
class FewIds {
 public:
  FewIds(const auto& values, std::size_t first, const auto& id_of) : size_(few_from(values, first).size()) {
    std::ranges::transform(few_from(values, first), ids_.begin(), id_of);
  }

  operator std::span<const Id>() const { return {ids_.data(), size_}; }

 private:
  std::array<Id, kLookAhead> ids_;
  std::size_t size_;
};

template <class Values>
void prefetch_all(const Values& values) {
  const auto* bytes = reinterpret_cast<const char*>(std::data(values));
  const std::size_t size = std::size(values) * sizeof(*std::data(values));
  for (std::size_t at = 0; at < size; at += 64) prefetch_line(bytes + at);
  if (size > 0) prefetch_line(bytes + size - 1);
}

// Use this instead of `prefetch_all` for many kilobytes, since the CPU would drop most of those prefetches.
template <class Values>
void read_into_cache(const Values& values) {
  const auto* bytes = reinterpret_cast<const volatile char*>(std::data(values));
  for (std::size_t at = 0; at < std::size(values) * sizeof(*std::data(values)); at += 64) std::ignore = +bytes[at];
}

}  // namespace freshet
