#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <vector>

namespace freshet {

// A vector whose data starts on a cache line, so that no SIMD load spans two lines.
template <class T>
using Aligned = std::vector<T, boost::alignment::aligned_allocator<T, 64>>;
using AlignedFloats = Aligned<float>;

// Grows a scratch buffer to at least `size` and returns its data. The caller keeps track of the size in use.
auto* at_least(auto& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

}  // namespace freshet
