// The emulator's counters as tables of plain text that is not yet escaped.
#pragma once

#include "model/reports/comparisons.hpp"
#include "model/reports/result.hpp"
#include "report/rendering/grid.hpp"

namespace kj {

/// Comes before the next two tables.
inline constexpr const char* counters_caption =
    "Counted on the emulator, for one call. These are not times.";

/// A row for each counted result of one problem. Where there are many cases, only benchmarks and
/// file cases, unless `is_verbose`.
Grid counter_grid(const ResultGroup& results, bool is_verbose);

/// For the same results, the lines that waste most: by sectors, bank conflicts, atomics and
/// divergent branches. If `is_verbose`, every line that the report has.
Grid worst_line_grid(const ResultGroup& results, bool is_verbose);

/// A row for each counter that changed enough to count.
Grid counter_change_grid(const Comparisons& comparisons);

}  // namespace kj
