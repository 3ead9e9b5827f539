// What every view says of a report from `tune`.
#pragma once

#include "report/rendering/grid.hpp"
#include "report/views/terminal.hpp"

namespace kj {

/// "6 variants of mine.cpp; keep --flags -DTILE=8"
std::string tuning_tally(const Tuning& tuning);

/// A row for each variant, the best first.
Grid variant_grid(const Report& report);
/// A row for each timed case.
Grid choice_grid(const Report& report);

/// How variants were compared, the notes, and the command that runs the best.
Words tuning_lines(const Tuning& tuning);

/// All that follows the heading on a terminal.
std::string render_tuning(const Report& report, TerminalStyle style);

}  // namespace kj
