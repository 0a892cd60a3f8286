#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <iterator>
#include <span>
#include <tuple>

#include "engine/base/types.h"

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

// For a row that is read soon. The processor follows on by itself in a long one.
inline void prefetch_row(const float* row) {
  for (std::size_t line = 0; line < 3; ++line) prefetch_line(row + 16 * line);
}

template <class Values>
auto few_from(const Values& values, std::size_t first) {
  return std::span(values).subspan(first, std::min(kLookAhead, std::size(values) - first));
}

// The ids of `few_from`, side by side.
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

// For many kilobytes, of which the processor would drop most prefetches.
template <class Values>
void read_into_cache(const Values& values) {
  const auto* bytes = reinterpret_cast<const volatile char*>(std::data(values));
  for (std::size_t at = 0; at < std::size(values) * sizeof(*std::data(values)); at += 64) std::ignore = +bytes[at];
}

}  // namespace freshet
