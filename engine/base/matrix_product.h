#pragma once

#include <cstddef>

namespace freshet {

// A matrix whose element (row, column) is values[row * row_step + column * column_step].
struct StridedMatrix {
  const float* values;
  std::size_t row_step, column_step;
};

// Computes product += left × right, where `right` and `product` are row-major. Each sum is taken in a fixed order, so
// the result does not depend on sizes or addresses.
[[gnu::noinline]] void add_product(StridedMatrix left, const float* right, std::size_t rows, std::size_t inners,
                                   std::size_t columns, float* product);

// Both matrices are row-major.
[[gnu::noinline]] void transpose(const float* matrix, std::size_t rows, std::size_t columns, float* transposed);

}  // namespace freshet
