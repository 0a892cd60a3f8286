#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>

// On a large state most time goes into waiting for memory. Asking for many things before using any lets the waits
// overlap. No result depends on it.
namespace freshet {

// How many users or rows to ask for at once: enough to fill the processor's queue, and few enough for its first cache.
inline constexpr std::size_t kLookAhead = 16;

// GCC drops a call that does nothing but prefetch, so these must not be taken for pure.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

template <class Values>
auto few_from(const Values& values, std::size_t first) {
  return std::span(values).subspan(first, std::min(kLookAhead, std::size(values) - first));
}

template <class Values>
void prefetch_all(const Values& values) {
  const auto* bytes = reinterpret_cast<const char*>(std::data(values));
  const std::size_t size = std::size(values) * sizeof(*std::data(values));
  for (std::size_t at = 0; at < size; at += 64) prefetch_line(bytes + at);
  if (size > 0) prefetch_line(bytes + size - 1);
}

}  // namespace freshet
