// What the wide kernel keeps in shared memory for a panel of other points, and how it gets there.
#pragma once

#include "side.cuh"

namespace cdist {

inline constexpr int wide_threads = 256;
inline constexpr int panel_depth = 32;  ///< Other points in a panel.
inline constexpr int most_column_quads = 32;
template <class T>
inline constexpr int most_tile_rows = sizeof(T) == 4 ? 128 : 32;

/// A value for each pair of a tile's row and a panel's point. The quads of a point are permuted, so
/// that writing them along either dimension meets no bank conflict.
template <class T>
struct PairPanel {
  Quad<T> quads[panel_depth / 4][4][most_tile_rows<T> / 4];

  /// Of point 4 * `group` + `e`.
  __device__ Quad<T>& rows(int row_quad, int group, int e) {
    return quads[group][e][row_quad ^ group];
  }
};

template <class T>
struct Panel {
  PairPanel<T> weights, distances;
  Quad<T> points[panel_depth * most_column_quads];
};

/// Whether a matrix of `columns` columns consists of aligned quads.
template <class T>
__device__ __forceinline__ bool is_in_quads(const Matrix<const T>& matrix, Index columns) {
  return matrix.column_step == 1 && (matrix.row_step | columns) % 4 == 0 &&
         reinterpret_cast<std::uintptr_t>(matrix.data) % alignof(Quad<T>) == 0;
}

/// As Matrix::quad, but with none of its tests where the matrix is known to be `in_quads`.
template <bool in_quads, class T>
__device__ __forceinline__ Quad<T> read_quad(const Matrix<const T>& matrix, Index row, Index column,
                                             int count) {
  if constexpr (!in_quads) return matrix.quad(row, column, count);
  Quad<T> quad{};
  if (count > 0)
    quad = *reinterpret_cast<const Quad<T>*>(matrix.data + row * matrix.row_step + column);
  return quad;
}

template <class T>
struct Stager {
  /// From the tile's first row on, and transposed unless they lie `along_j`.
  Matrix<const T> grad, dist;
  Matrix<const T> other;  ///< From the tile's first coordinate on.
  T exponent;
  Norm norm;
  bool along_j;
  bool is_all_in_quads;
  int rows, columns, column_shift;

  __device__ static Stager of(const Side<T>& side, const Operands<T>& in, Index i, Index k,
                              int rows, int columns, int column_shift) {
    const bool along_j = (side.norm == Norm::one ? in.grad : in.dist).is_row_major();
    const auto oriented = [&](const Matrix<const T>& pairs) {
      return (along_j ? pairs : pairs.transposed()).moved(i * pairs.row_step);
    };
    const Matrix<const T> grad = oriented(in.grad);
    const Matrix<const T> dist = oriented(in.dist);
    const Index line = along_j ? side.others : side.rows;
    return {grad,
            dist,
            in.other.moved(k * in.other.column_step),
            side.exponent,
            side.norm,
            along_j,
            is_in_quads(grad, line) && is_in_quads(dist, line) && is_in_quads(in.other, side.m),
            rows,
            columns,
            column_shift};
  }

  /// Stages `depth` points from `j` on. Pairs beyond them or the rows get weight 0.
  template <bool in_quads>
  __device__ __forceinline__ void stage(Index j, int depth, Panel<T>& panel) const {
    const int thread = static_cast<int>(threadIdx.x);
    const int column = 4 * (thread & ((1 << column_shift) - 1));
    // The general way to read a quad leaves no registers to keep several loads in flight.
    constexpr int in_flight = in_quads ? 2 : 1;
    Pairs pairs = read_pairs<in_quads>(0, j, depth);
#pragma unroll 1
    for (int first = thread; first < panel_depth << column_shift;
         first += in_flight * wide_threads) {
      Quad<T> points[in_flight];
#pragma unroll
      for (int n = 0; n < in_flight; ++n) {
        const int point = (first + n * wide_threads) >> column_shift;
        points[n] =
            read_quad<in_quads>(other, j + point, column, point < depth ? columns - column : 0);
      }
#pragma unroll
      for (int n = 0; n < in_flight; ++n) panel.points[first + n * wide_threads] = points[n];
    }
#pragma unroll 1
    for (int first = 0; first < rows; first += 32) {
      const Pairs next = read_pairs<in_quads>(first + 32, j, depth);
      store_pairs(first, pairs, panel);
      pairs = next;
    }
  }

 private:
  struct Pairs {
    Quad<T> g, d;
  };

  /// A thread's quad of the 32 rows from `first` on, along the dimension that is closer in memory.
  template <bool in_quads>
  __device__ __forceinline__ Pairs read_pairs(int first, Index j, int depth) const {
    const int line = static_cast<int>(threadIdx.x) / 8;
    const int start = static_cast<int>(threadIdx.x) % 8 * 4;
    const int left = rows - first;
    const int count = line < (along_j ? left : depth) ? (along_j ? depth : left) - start : 0;
    const Index row = (along_j ? first : j) + line;
    const Index column = (along_j ? j : first) + start;
    return {read_quad<in_quads>(grad, row, column, count),
            read_quad<in_quads>(dist, row, column, norm == Norm::one ? 0 : count)};
  }

  __device__ __forceinline__ void store_pairs(int first, Pairs pairs, Panel<T>& panel) const {
    const int line = static_cast<int>(threadIdx.x) / 8;
    const int quad = static_cast<int>(threadIdx.x) % 8;
    const auto store = [&](const Quad<T>& values, PairPanel<T>& to) {
      if (along_j) {
#pragma unroll
        for (int e = 0; e < 4; ++e)
          to.rows((first + line) / 4, quad, e).at[line % 4] = values.at[e];
      } else {
        to.rows(first / 4 + quad, line / 4, line % 4) = values;
      }
    };
    const auto weigh = [&](Norm known) {
#pragma unroll
      for (int e = 0; e < 4; ++e)
        pairs.g.at[e] = weight(known, pairs.g.at[e], pairs.d.at[e], exponent);
    };
    if (norm == Norm::two) {
      weigh(Norm::two);
    } else {
      weigh(norm);
    }
    store(pairs.g, panel.weights);
    if (slope_reads_distance(norm)) store(pairs.d, panel.distances);
  }
};

}  // namespace cdist
