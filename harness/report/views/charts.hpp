// What the charts of a report show. Each is empty if there is nothing to draw.
#pragma once

#include "model/reports/comparisons.hpp"
#include "model/reports/leaderboard.hpp"
#include "report/analysis/series.hpp"
#include "report/rendering/plot.hpp"

namespace kj {

/// The timed solutions of one problem's results. A solution's place here is its colour.
Words charted_solutions(const ResultGroup& results);

Drawing speedup_chart(const ResultGroup& results);
/// Each sample over its result's median.
Drawing samples_chart(const ResultGroup& results);
/// Operations a second by intensity; for a problem without arithmetic, bytes a second by size.
Drawing roofline_chart(const ResultGroup& results, const MachineInfo& machine);

Drawing change_chart(const Comparisons& comparisons);
Drawing leaderboard_chart(const Leaderboard& leaderboard);
Drawing trend_chart(const Series& series);

}  // namespace kj
