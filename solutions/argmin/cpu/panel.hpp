// The unit of work, a panel of equally spaced lines, and the ways to reduce one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <kjudge/dtype.hpp>
#include <limits>
#include <vector>

namespace argmin {

using Index = std::int64_t;

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

/// Element `i` of line `j` lies `j * line_stride + i * step` elements past `data`.
struct Panel {
  kj::DType dtype;
  Index element_bytes;
  const std::byte* data;
  const std::byte* end;  ///< Of the whole tensor: anything from `data` up to here may be read.
  Index lines, line_stride;
  Index length, step;
};

/// Panels of one shape, `stride` elements apart, whose results follow each other.
struct Stack {
  Index count = 1, stride = 0;
};

/// A line's minimum. Keys are integers in argmin's order: all NaNs share the lowest, and both zeros
/// share one. So the least Minimum is the winner, ties included.
struct Minimum {
  std::int64_t key;
  Index index;

  bool operator<(const Minimum& other) const {
    return key < other.key || (key == other.key && index < other.index);
  }
};

/// Loses to any real one.
inline constexpr Minimum no_minimum{std::numeric_limits<std::int64_t>::max(),
                                    std::numeric_limits<Index>::max()};

/// Where the minima of consecutive lines go.
struct Minima {
  Index* indices;
  std::int64_t* keys;         ///< Null if they are not wanted.
  bool bypass_cache = false;  ///< A kernel may write the indices straight to memory.

  [[nodiscard]] Minima from(Index line) const {
    return {indices + line, keys == nullptr ? nullptr : keys + line, bypass_cache};
  }
  [[nodiscard]] Minimum get(Index line) const { return {keys[line], indices[line]}; }
  void set(Index line, Minimum minimum) const {
    indices[line] = minimum.index;
    if (keys != nullptr) keys[line] = minimum.key;
  }
  /// Takes in the minima of a later part of the same lines, which starts at index `start`.
  void merge(Minima later, Index lines, Index start) const {
    for (Index line = 0; line < lines; ++line) {
      const Index taken = -static_cast<Index>(later.keys[line] < keys[line]);
      indices[line] += (start + later.indices[line] - indices[line]) & taken;
      keys[line] = std::min(keys[line], later.keys[line]);
    }
  }
};

struct MinimaBuffer {
  std::vector<Index> indices;
  std::vector<std::int64_t> keys;

  void resize(Index lines, bool with_keys = true) {
    indices.resize(lines);
    keys.resize(with_keys ? lines : 0);
  }
  Minima view() { return {indices.data(), keys.empty() ? nullptr : keys.data()}; }
};

/// The most lines that the columns kernel takes at once.
constexpr Index max_columns(Index element_bytes) {
  return std::min<Index>(8192, 32768 / element_bytes);
}

using Kernel = void (*)(const Panel&, Minima);

struct Kernels {
  Kernel rows;     ///< Needs a step of 1.
  Kernel columns;  ///< Needs a line stride of 1, and no more lines than max_columns.
  /// The same, and a length that a key's width can count. It gives no keys.
  void (*narrow_columns)(const Panel&, Stack, Minima);
};

/// Those for the best vector target that this CPU has.
Kernels kernels_for(kj::DType dtype);

/// What one thread needs to bring other panels into a form that the kernels take.
struct Scratch {
  MinimaBuffer minima;
  std::vector<std::byte> elements;
};

/// For few columns, or small gaps. A panel's lines must start within max_columns elements.
void fold(const Panel& panel, Minima minima, const Kernels& kernels, Scratch& scratch);
/// How many steps `fold` lays side by side; 1 if the lines are too short to gain by it.
Index fold_factor(Index lines, Index length, Index step, Index element_bytes);
Scratch scratch_for_fold(Index element_bytes);

/// For any strides.
void pack_rows(const Panel& panel, Minima minima, const Kernels& kernels, Scratch& scratch);
void pack_columns(const Panel& panel, Minima minima, const Kernels& kernels, Scratch& scratch);
Scratch scratch_for_pack();

}  // namespace argmin
