// A leaderboard in words, for a terminal and for the other renderers.
#pragma once

#include "model/reports/report.hpp"
#include "report/rendering/grid.hpp"

namespace kj {

/// "argmin: 12 ranked, 3 unranked"
std::string leaderboard_tally(const Leaderboard& leaderboard);

Grid ranked_grid(const Report& report);
Grid unranked_grid(const Leaderboard& leaderboard);

/// What the figures mean, fast_p, and the notes.
Words leaderboard_lines(const Leaderboard& leaderboard);

std::string render_leaderboard(const Report& report, bool color);

}  // namespace kj
