// The register tile of the solve and of the factorisation: 4 rows by up to 3 vectors of samples.
// A step of its inner loop is 7 loads for 12 multiply-adds, so the FMA units bound it.
#if defined(KJUDGE_MVN_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KJUDGE_MVN_TILE_INL_H
#undef KJUDGE_MVN_TILE_INL_H
#else
#define KJUDGE_MVN_TILE_INL_H
#endif

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mvn::HWY_NAMESPACE {

inline constexpr Index block_rows = 4;
inline constexpr Index most_vectors = 3;

/// Four rows of a matrix, wherever they lie.
template <class T>
struct Rows {
  const T* start[block_rows];
  Index step;
};

/// Four rows of a triangular factor, and the triangle where they meet the diagonal. A row past the
/// last has a scale of 0.
template <class T>
struct Block {
  Rows<T> rows;
  T scale[block_rows];  ///< Reciprocals of the diagonal.
  T triangle[block_rows][block_rows];
  /// Each row of the triangle times its scale, which takes the scaling out of the chain of
  /// dependent operations.
  T scaled[block_rows][block_rows];
};

/// Its loops are unrolled by pragma, because GCC otherwise keeps the array in memory.
/// In memory, row k of a tile of samples is the `width` elements at k · width.
template <class T, Index vectors>
struct Tile {
  static constexpr Index width = vectors * lanes<T>;
  Vec<T> at[block_rows][vectors];

  // GCC would build an implicit constructor for the wrong instruction set, which breaks on NEON.
  HWY_INLINE Tile() {}

  HWY_INLINE void load(const T* from) {
    HWY_UNROLL(4)
    for (Index r = 0; r < block_rows; ++r) {
      HWY_UNROLL(4)
      for (Index v = 0; v < vectors; ++v)
        at[r][v] = hn::Load(Tag<T>(), from + r * width + v * lanes<T>);
    }
  }

  /// Loads loc − x: the sign is lost in the square, and this way round the load is an operand.
  HWY_INLINE void load_centred(const T* x, const T* loc) {
    const Tag<T> d;
    HWY_UNROLL(4)
    for (Index r = 0; r < block_rows; ++r) {
      HWY_UNROLL(4)
      for (Index v = 0; v < vectors; ++v) {
        at[r][v] = hn::Sub(hn::Set(d, loc[r]), hn::Load(d, x + r * width + v * lanes<T>));
      }
    }
  }

  /// The same from the tensor, where each bundle's samples have their coordinates side by side.
  HWY_INLINE void load_centred(const T* value, const Bundle<T>* bundles, const T* loc) {
    HWY_UNROLL(4)
    for (Index v = 0; v < vectors; ++v) {
      Vec<T> x[block_rows];
      HWY_UNROLL(4)
      for (Index r = 0; r < block_rows; r += block_lanes<T>)
        load_transposed(value + bundles[v].base.value + r, bundles[v].value, x + r);
      HWY_UNROLL(4)
      for (Index r = 0; r < block_rows; ++r) at[r][v] = hn::Sub(hn::Set(Tag<T>(), loc[r]), x[r]);
    }
  }

  HWY_INLINE void store(T* to) const {
    HWY_UNROLL(4)
    for (Index r = 0; r < block_rows; ++r) {
      HWY_UNROLL(4)
      for (Index v = 0; v < vectors; ++v)
        hn::Store(at[r][v], Tag<T>(), to + r * width + v * lanes<T>);
    }
  }

  /// Row r −= Σₖ rows(r, k) · (row k of z), for k below `count`.
  HWY_INLINE void subtract_products(const Rows<T>& rows, const T* z, Index count) {
    const Tag<T> d;
    const T* const end = z + count * width;
    HWY_UNROLL(2)
    for (Index column = 0; z != end; z += width, column += rows.step) {
      Vec<T> solved[vectors];
      HWY_UNROLL(4)
      for (Index v = 0; v < vectors; ++v) solved[v] = hn::Load(d, z + v * lanes<T>);
      HWY_UNROLL(4)
      for (Index r = 0; r < block_rows; ++r) subtract_row(r, rows.start[r][column], solved);
    }
  }

  /// Forward substitution with the block's triangle.
  HWY_INLINE void substitute(const Block<T>& block) {
    HWY_UNROLL(4)
    for (Index r = 0; r < block_rows; ++r) {
      scale_row(r, block.scale[r]);
      HWY_UNROLL(4)
      for (Index k = 0; k < r; ++k) subtract_row(r, block.scaled[r][k], at[k]);
    }
  }

  /// Multiplies by minus the transpose of the block's triangle.
  HWY_INLINE void multiply(const Block<T>& block) {
    HWY_UNROLL(4)
    for (Index r = 0; r < block_rows; ++r) {
      scale_row(r, -block.triangle[r][r]);
      HWY_UNROLL(4)
      for (Index k = r + 1; k < block_rows; ++k) subtract_row(r, block.triangle[k][r], at[k]);
    }
  }

  /// Adds the square of each row to the one row at `sums`.
  HWY_INLINE void add_squares(T* sums) const {
    const Tag<T> d;
    HWY_UNROLL(4)
    for (Index v = 0; v < vectors; ++v) {
      auto sum = hn::Load(d, sums + v * lanes<T>);
      HWY_UNROLL(4)
      for (const auto& row : at) sum = hn::MulAdd(row[v], row[v], sum);
      hn::Store(sum, d, sums + v * lanes<T>);
    }
  }

 private:
  HWY_INLINE void scale_row(Index r, T weight) {
    HWY_UNROLL(4)
    for (Index v = 0; v < vectors; ++v) at[r][v] = hn::Mul(at[r][v], hn::Set(Tag<T>(), weight));
  }

  HWY_INLINE void subtract_row(Index r, T weight, const Vec<T> (&row)[vectors]) {
    const auto weights = hn::Set(Tag<T>(), weight);
    HWY_UNROLL(4)
    for (Index v = 0; v < vectors; ++v) at[r][v] = hn::NegMulAdd(weights, row[v], at[r][v]);
  }
};

}  // namespace mvn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
