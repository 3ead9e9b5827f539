// Comparisons in words, for a terminal and for the other renderers.
#pragma once

#include <string>

#include "model/reports/comparisons.hpp"
#include "report/rendering/grid.hpp"
#include "report/rendering/tone.hpp"

namespace kj {

/// "+5.2%" for a ratio of 1.052; "3.10x" from twice the time on.
std::string change_text(double ratio);

/// "1 slower, 1 unsure, 4 same"
std::string gate_tally(const Comparisons& comparisons);

/// A row for each case, the worst news first. Unless `every_row`, untimed cases that fare alike
/// share a row after the first few.
Grid comparison_grid(const Comparisons& comparisons, bool every_row);

/// What was compared, the table and the notes.
std::string render_comparisons(const Comparisons& comparisons, bool color, bool every_row);

}  // namespace kj
