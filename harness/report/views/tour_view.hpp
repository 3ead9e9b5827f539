// The tour in a terminal: a line for each problem, printed as soon as it is judged.
#pragma once

#include <string>

#include "model/reports/report.hpp"
#include "report/views/terminal.hpp"

namespace kj {

std::string render_tour_heading(TerminalStyle style);

/// For each device that was timed, the fastest of kjudge's own solutions on the longest case.
/// Below that, the failures that fail the run.
std::string render_tour_stop(const ResultGroup& results, TerminalStyle style);

}  // namespace kj
