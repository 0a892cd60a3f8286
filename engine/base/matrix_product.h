#pragma once

#include <cstddef>

namespace freshet {

// A matrix whose element (row, column) is values[row * row_step + column * column_step].
struct StridedMatrix {
  const float* values;
  std::size_t row_step, column_step;
};

// product += left × right. The last two lie row by row. Each sum is in a fixed order, whatever the sizes and addresses.
[[gnu::noinline]] void add_product(StridedMatrix left, const float* right, std::size_t rows, std::size_t inners,
                                   std::size_t columns, float* product);

// Both lie row by row.
[[gnu::noinline]] void transpose(const float* matrix, std::size_t rows, std::size_t columns, float* transposed);

}  // namespace freshet
