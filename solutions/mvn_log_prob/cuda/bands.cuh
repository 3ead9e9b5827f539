// A distribution as short_events keeps it in shared memory, and whitening by a thread of its own.
#pragma once

#include "triangle.cuh"

namespace mvn {

inline constexpr int tallest_band = 16;

/// The triangle in bands of `rows` rows, then loc, then the sum of the diagonal's logarithms. A
/// band is a run of columns that are a quad wide. The spare quad after each spreads them over the
/// banks.
template <class T, int rows>
struct Banded {
  static constexpr int column_quads = rows + 1;

  T* data;
  int bands;

  /// The quads that precede `band`.
  __host__ __device__ static constexpr int band_start(int band) {
    return band * (band + 1) / 2 * (rows / 4) * column_quads;
  }
  static constexpr int elements(int bands) { return 4 * band_start(bands) + bands * rows + 1; }

  __device__ T& operator()(unsigned i, unsigned j) const {
    return data[4 * (band_start(i / rows) + j / 4 * column_quads + i % rows) + j % 4];
  }
  __device__ T* loc() const { return data + 4 * band_start(bands); }
  __device__ T& log_diagonal() const { return loc()[bands * rows]; }

  /// Returns the sum of z² over the band's rows, whose diagonal must be as `whiten` takes it.
  /// `sample` holds what earlier bands passed on, and then this band's value, which is replaced
  /// likewise.
  __device__ __forceinline__ T whiten_band(int band, bool is_inverse, Quad<T>* sample) const {
    const Quad<T>* column = reinterpret_cast<const Quad<T>*>(data) + band_start(band);
    T sums[rows] = {};
#pragma unroll 1
    for (int quad = 0; quad < band * (rows / 4); ++quad, column += column_quads) {
      const Quad<T> passed = *sample++;
#pragma unroll
      for (int i = 0; i < rows; ++i) {
        const Quad<T> entries = column[i];
#pragma unroll
        for (int e = 0; e < 4; ++e) sums[i] += entries.at[e] * passed.at[e];
      }
    }

    T squares = 0;
#pragma unroll
    for (int quad = 0; quad < rows / 4; ++quad, column += column_quads) {
      Quad<T> passed = sample[quad];
      const Quad<T> centre = reinterpret_cast<const Quad<T>*>(loc() + band * rows)[quad];
#pragma unroll
      for (int i = 4 * quad; i < rows; ++i) {
        const Quad<T> entries = column[i];
#pragma unroll
        for (int e = 0; e < 4; ++e) {
          if (4 * quad + e < i) sums[i] += entries.at[e] * passed.at[e];
        }
        if (i / 4 > quad) continue;
        const T d = passed.at[i % 4] - centre.at[i % 4];
        const Whitened<T> row = whiten(is_inverse, d, sums[i], entries.at[i % 4]);
        passed.at[i % 4] = row.passed;
        squares += row.z * row.z;
      }
      if (band + 1 < bands) sample[quad] = passed;
    }
    return squares;
  }
};

}  // namespace mvn
