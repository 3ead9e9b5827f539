// A report as text for a terminal.
#pragma once

#include <span>
#include <string>

#include "model/reports/report.hpp"

namespace kj {

struct TerminalStyle {
  bool color = false;
  bool verbose = false;  ///< A row for every case, and details for every failure.
};

/// The machine and the seed.
std::string render_heading(const Report& report, TerminalStyle style);

/// The results of one problem: verdicts, then times or counters, then failures.
std::string render_problem(const ResultGroup& all, TerminalStyle style);

/// The first failures of each solution of one problem.
std::string render_faults(const ResultGroup& results, TerminalStyle style);

/// Only the failures, of any number of problems.
std::string render_failures(std::span<const Result> results, TerminalStyle style);

std::string render_ceilings(const Ceilings& ceilings);

/// The ceilings, and one line that sums up.
std::string render_ending(const Report& report, TerminalStyle style);

/// What was not covered or settled, and the verdict. The ending of a run has it too.
std::string render_conclusion(const Report& report, TerminalStyle style);

}  // namespace kj
