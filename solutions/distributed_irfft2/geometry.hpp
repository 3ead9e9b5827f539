// A call of distributed_irfft2, seen as a stack of planes with rows and columns.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <kjudge/slice.hpp>
#include <kjudge/solution.hpp>

namespace irfft2 {

using Index = std::int64_t;

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

/// Where the planes of this rank's input or output lie, in elements.
struct Stack {
  Stack(const kj::Layout& tensor, std::size_t row_dim, std::size_t column_dim)
      : row_stride(tensor.strides[row_dim]), column_stride(tensor.strides[column_dim]) {
    for (std::size_t d = 0; d < tensor.rank(); ++d) {
      if (d == row_dim || d == column_dim) continue;
      batch_shape.push_back(tensor.shape[d]);
      batch_strides.push_back(tensor.strides[d]);
    }
  }

  [[nodiscard]] Index plane_offset(Index plane) const {
    if (batch_strides.size() == 1) return plane * batch_strides[0];
    return kj::offset_of_index(plane, batch_shape, batch_strides);
  }

  Index row_stride, column_stride;
  kj::Shape batch_shape, batch_strides;
};

struct Geometry {
  explicit Geometry(const kj::Call& call)
      : rank(call.raw().rank),
        ranks(call.raw().ranks),
        threads(call.threads()),
        comm(call.raw().mpi_comm < 0 ? MPI_COMM_NULL : MPI_Comm_f2c(call.raw().mpi_comm)),
        row_dim(kj::wrap_dim(call.list("dim")[0], call.input(0).rank())),
        column_dim(kj::wrap_dim(call.list("dim")[1], call.input(0).rank())),
        x(call.input(0), row_dim, column_dim),
        y(call.output(0), row_dim, column_dim),
        planes(kj::element_count(x.batch_shape)),
        height(call.list("s")[0]),
        width(call.list("s")[1]),
        input_rows(call.integer("input_rows")),
        input_columns(call.input(0).shape[column_dim]),
        rows(std::min(input_rows, height)),
        columns(std::min(input_columns, width / 2 + 1)) {
    const double points = static_cast<double>(height) * static_cast<double>(width);
    if (call.text("norm") == "backward") scale = 1 / points;
    if (call.text("norm") == "ortho") scale = 1 / std::sqrt(points);
  }

  /// The rows of x that `holder` has and that count.
  [[nodiscard]] kj::Slice rows_of(int holder) const {
    const kj::Slice held = kj::slice_of(input_rows, holder, ranks);
    return {held.begin, std::clamp<Index>(rows - held.begin, 0, held.size)};
  }
  /// The columns of the result that `holder` returns.
  [[nodiscard]] kj::Slice columns_of(int holder) const {
    return kj::slice_of(width, holder, ranks);
  }

  int rank, ranks, threads;
  MPI_Comm comm;
  std::size_t row_dim, column_dim;
  Stack x, y;
  Index planes;
  Index height, width;              ///< Of a plane of the global result.
  Index input_rows, input_columns;  ///< Of a plane of the global x.
  Index rows, columns;              ///< The part of that which counts.
  double scale = 1;
};

/// Declines the case unless MPI can count to `count`. Every rank must come to the same answer.
inline void require_mpi_count(Index count) {
  if (count > INT_MAX) throw kj::Unsupported("a message would have more than 2^31 - 1 elements");
}

template <class T>
MPI_Datatype mpi_type() {
  if constexpr (std::is_same_v<T, float>) return MPI_FLOAT;
  if constexpr (std::is_same_v<T, double>) return MPI_DOUBLE;
  if constexpr (std::is_same_v<T, std::complex<float>>) return MPI_C_FLOAT_COMPLEX;
  if constexpr (std::is_same_v<T, std::complex<double>>) return MPI_C_DOUBLE_COMPLEX;
}

}  // namespace irfft2
