// Which boxes the matrix form is tried on, and one thread's scratch memory for it.
#pragma once

#include <memory>

#include "lookahead.hpp"

namespace cdist {

template <class T>
struct alignas(64) MatrixRoom {
  /// With fewer points of x2 the proof seldom holds, and with fewer of x1 it is not repaid.
  static constexpr Index shortest_panel = 320, fewest_rows = 128, fewest_columns = 64;
  static constexpr Index longest_panel = 2 * shortest_panel + 16, widest = longest_chunk;
  static constexpr Index block_rows = 24;

  static bool suits(Index r1, Index r2, Index m) {
    return r1 >= fewest_rows && r2 >= shortest_panel && m >= fewest_columns;
  }

  struct Buffers {
    alignas(64) T panel[longest_panel * widest];
    alignas(64) T weights[block_rows][longest_panel];
    alignas(64) T x1[block_rows][widest], sums[block_rows][widest];
  };

  std::unique_ptr<Buffers> buffers = std::make_unique<Buffers>();
  Lookahead lookahead;
};

}  // namespace cdist
