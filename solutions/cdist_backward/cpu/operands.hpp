// What the parts of the kernel hand each other: the norm, and matrices cut from the tensors.
#pragma once

#include <cmath>
#include <cstdint>

#include "norm.hpp"

namespace cdist {

using Index = std::int64_t;

constexpr Index ceil_div(Index count, Index step) { return (count + step - 1) / step; }
constexpr Index round_up(Index count, Index step) { return ceil_div(count, step) * step; }

struct Range {
  Index begin = 0, size = 0;

  /// The `index`-th of `count` pieces whose sizes differ by at most 1.
  [[nodiscard]] Range piece(Index index, Index count) const {
    if (count == 1) return *this;
    const Index longer = size % count;
    return {begin + index * (size / count) + (index < longer ? index : longer),
            size / count + (index < longer ? 1 : 0)};
  }
};

template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0, columns = 0;
  Index row_stride = 0, column_stride = 1;

  T& operator()(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }
  [[nodiscard]] T* row(Index index) const { return data + index * row_stride; }
  /// A matrix without data stays without.
  [[nodiscard]] Matrix cut(Range down, Range across) const {
    if (data == nullptr) return {};
    return {&(*this)(down.begin, across.begin), down.size, across.size, row_stride, column_stride};
  }
  [[nodiscard]] Matrix transposed() const {
    return {data, columns, rows, column_stride, row_stride};
  }
  [[nodiscard]] Matrix<const T> read_only() const {
    return {data, rows, columns, row_stride, column_stride};
  }
};

/// A problem without batches, or a box cut from one. `grad_x2` has no data unless it is wanted.
template <class T>
struct Operands {
  Matrix<const T> grad, x1, x2, dist;
  Matrix<T> grad_x1, grad_x2;

  [[nodiscard]] Index r1() const { return x1.rows; }
  [[nodiscard]] Index r2() const { return x2.rows; }
  [[nodiscard]] Index m() const { return x1.columns; }
  [[nodiscard]] bool both() const { return grad_x2.data != nullptr; }

  [[nodiscard]] Operands cut(Range i, Range j, Range k) const {
    return {grad.cut(i, j), x1.cut(i, k),      x2.cut(j, k),
            dist.cut(i, j), grad_x1.cut(i, k), grad_x2.cut(j, k)};
  }
};

}  // namespace cdist
