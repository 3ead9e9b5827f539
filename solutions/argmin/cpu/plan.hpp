// How one case is cut into panels, decided from its shape and strides alone.
#pragma once

#include <kjudge/tensor.hpp>
#include <optional>

#include "argmin/cpu/loops.hpp"

namespace argmin {

enum class Strategy : std::uint8_t { rows, columns, narrow_columns, fold, pack_rows, pack_columns };

/// How the results, one for each distinct line, become the output.
enum class Delivery : std::uint8_t {
  in_place,    ///< They are the output.
  rearranged,  ///< They are in another order, or are repeated along broadcast dimensions.
  least        ///< Without `dim`, on a tensor that is not one line: they compete.
};

struct Plan {
  Strategy strategy;
  Delivery delivery;
  int threads;
  bool bypass_cache;  ///< For results that go straight to an output too large to stay there.
  Index span_bytes;   ///< From the tensor's first element to the end of its last.

  /// The lines. Their out stride is what one step adds to the logical index.
  Axis along;
  /// The axis across the lines of a panel.
  Axis across;
  /// A panel's size, but for the last ones along and across.
  Index panel_length, panel_lines;
  /// From panel to panel, with out strides among the results. The first loop goes along the lines,
  /// and each of its parts has results of its own. Loop `across_loop` goes across them.
  Axes loops;
  std::size_t across_loop;
  /// For narrow_columns: the axis outside `across`, and how many of its panels are taken at once.
  Axis stacked;
  Index stack_panels;

  Index result_count;
  /// The order of the results: strides among them, and out strides in the output, or in the logical
  /// index if they compete.
  Axes results;
};

/// `x` is not empty.
Plan make_plan(const kj::Tensor& x, std::optional<std::size_t> dim, int threads);

}  // namespace argmin
