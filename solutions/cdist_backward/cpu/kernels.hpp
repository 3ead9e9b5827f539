// The vector kernels, as the code that is compiled only once sees them.
#pragma once

#include <cstdint>

#include "operands.hpp"

namespace cdist {

/// A tile holds this many vectors of x1. In the narrow kernel each repeats one coordinate.
inline constexpr Index tile_vectors = 4;
/// The wide kernel takes this many points of x2 in a step, and prefetches two lines in each step.
inline constexpr Index wide_step = 8;
/// A panel of that many coordinates fits the second cache.
inline constexpr Index longest_chunk = 128;
inline constexpr Index cache_line_bytes = 64;

/// The address need not lie in any object.
[[gnu::always_inline]] inline void prefetch_past(const void* address, Index bytes) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) +
                                                   static_cast<std::uintptr_t>(bytes)));
}

/// A few points of x1 against a packed panel of x2.
///
/// Wide: the panel is a row of strips, each `panel_rows` points by a tile of coordinates, and
/// `x1` has unit stride and whole strips. Narrow: the panel has a row of `panel_rows` points for
/// each coordinate. Either way it is padded with zeros.
template <class T>
struct Band {
  Matrix<const T> grad, dist;  ///< Unit stride; a vector or more can be read from each row.
  Matrix<const T> x1;
  const T* panel = nullptr;
  Index panel_rows = 0;
  T exponent = 0;  ///< p - 1

  Matrix<T> sums;           ///< Set to the terms summed over the panel. Padded as the panel is.
  T* panel_sums = nullptr;  ///< If wanted: laid out as the panel, and loses every term.

  // Wide only.
  Index stretch = 0;     ///< So many points of a strip stay in the first-level cache.
  T* weights = nullptr;  ///< Scratch for two matrices of `stretch` columns and an even height.
  const char* const* upcoming = nullptr;  ///< Pairs of lines to fetch; see Lookahead.
  Index upcoming_per_tile = 0;
};

template <class T>
struct MatrixRoom;

template <class T>
struct Kernels {
  Index lanes;
  Index tile_rows, strip;  ///< The points and coordinates of a wide tile.
  void (*wide)(const Band<T>&);
  void (*narrow)(const Band<T>&);
  /// Copies `from` into strips of `panel_rows` rows, and leaves the padding alone.
  void (*pack_strips)(const Matrix<const T>& from, T* panel, Index panel_rows);
  /// Copies or adds `from` to `to`. False if `from` holds a value that is not finite.
  bool (*transfer)(const Matrix<const T>& from, const Matrix<T>& to, bool add);
  /// Only for p = 2 and one gradient. False if the box must be solved by its differences after all.
  bool (*matrix_form)(const Operands<T>& box, MatrixRoom<T>& room) = nullptr;
};

/// For the best instruction set of this CPU.
template <class T>
Kernels<T> kernels_for(Norm norm, bool both);

}  // namespace cdist
