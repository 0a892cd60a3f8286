#include "engine/base/matrix_product.h"

#include <algorithm>

#include "engine/base/wide.h"

namespace freshet {
namespace {

// Computes one block of the product, of kRows rows by kVectors SIMD vectors, which is small enough to stay in
// registers.
template <class V, std::size_t kRows, std::size_t kVectors>
void add_block(StridedMatrix left, const float* right, std::size_t inners, std::size_t columns, float* product) {
  V sums[kRows * kVectors];
#pragma GCC unroll 16
  for (std::size_t at = 0; at < kRows * kVectors; ++at)
    sums[at] = V::load(product + at / kVectors * columns + at % kVectors * kWide);
  for (std::size_t inner = 0; inner < inners; ++inner) {
#pragma GCC unroll 16
    for (std::size_t at = 0; at < kRows * kVectors; ++at)
      sums[at] += left.values[at / kVectors * left.row_step + inner * left.column_step] *
                  V::load(right + inner * columns + at % kVectors * kWide);
  }
#pragma GCC unroll 16
  for (std::size_t at = 0; at < kRows * kVectors; ++at)
    sums[at].store(product + at / kVectors * columns + at % kVectors * kWide);
}

template <class V, std::size_t kRows>
void add_rows(StridedMatrix left, const float* right, std::size_t inners, std::size_t columns, float* product) {
  // A single row needs several sums at a time too, or each addition would wait for the one before.
  constexpr std::size_t kMost = std::clamp<std::size_t>(V::kSums / kRows, 1, 4);
  std::size_t at = 0;
  for (; at + kMost * kWide <= columns; at += kMost * kWide)
    add_block<V, kRows, kMost>(left, right + at, inners, columns, product + at);
  for (; kMost > 2 && at + 2 * kWide <= columns; at += 2 * kWide)
    add_block<V, kRows, 2>(left, right + at, inners, columns, product + at);
  for (; at + kWide <= columns; at += kWide) add_block<V, kRows, 1>(left, right + at, inners, columns, product + at);
  for (std::size_t row = 0; row < kRows && at < columns; ++row) {
    float* __restrict sums = product + row * columns;
    for (std::size_t inner = 0; inner < inners; ++inner) {
      const float factor = left.values[row * left.row_step + inner * left.column_step];
      for (std::size_t column = at; column < columns; ++column)
        sums[column] += factor * right[inner * columns + column];
    }
  }
}

}  // namespace

void add_product(StridedMatrix left, const float* right, std::size_t rows, std::size_t inners, std::size_t columns,
                 float* product) {
  with_wide([=]<class V>(const V&) {
    const auto from = [left](std::size_t row) {
      return StridedMatrix{left.values + row * left.row_step, left.row_step, left.column_step};
    };
    std::size_t row = 0;
    for (; row + 4 <= rows; row += 4) add_rows<V, 4>(from(row), right, inners, columns, product + row * columns);
    for (; row < rows; ++row) add_rows<V, 1>(from(row), right, inners, columns, product + row * columns);
  });
}

void transpose(const float* matrix, std::size_t rows, std::size_t columns, float* transposed) {
  using Four = PortableRegister::Floats;
  const std::size_t in_blocks = columns % 4 == 0 ? rows / 4 * 4 : 0;
  for (std::size_t row = 0; row < in_blocks; row += 4) {
    for (std::size_t column = 0; column < columns; column += 4) {
      const auto in = [&](std::size_t at) -> Four {
        return *reinterpret_cast<const Four*>(matrix + (row + at) * columns + column);
      };
      const auto out = [&](std::size_t at, Four first, Four second) {
        *reinterpret_cast<Four*>(transposed + (column + at) * rows + row) =
            __builtin_shufflevector(first, second, 0, 1, 4, 5);
        *reinterpret_cast<Four*>(transposed + (column + at + 1) * rows + row) =
            __builtin_shufflevector(first, second, 2, 3, 6, 7);
      };
      out(0, __builtin_shufflevector(in(0), in(1), 0, 4, 1, 5), __builtin_shufflevector(in(2), in(3), 0, 4, 1, 5));
      out(2, __builtin_shufflevector(in(0), in(1), 2, 6, 3, 7), __builtin_shufflevector(in(2), in(3), 2, 6, 3, 7));
    }
  }
  for (std::size_t row = in_blocks; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column)
      transposed[column * rows + row] = matrix[row * columns + column];
  }
}

}  // namespace freshet
