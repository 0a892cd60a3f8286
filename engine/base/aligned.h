#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <vector>

namespace freshet {

// It starts at a cache line, so that no wide load spans two.
template <class T>
using Aligned = std::vector<T, boost::alignment::aligned_allocator<T, 64>>;
using AlignedFloats = Aligned<float>;

// For a buffer whose size is kept elsewhere.
auto* at_least(auto& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

}  // namespace freshet
