// A leaderboard in words, for a terminal and for the other renderers.
#pragma once

#include "model/reports/leaderboard.hpp"
#include "report/rendering/grid.hpp"

namespace kj {

/// "argmin: 12 ranked, 3 unranked"
std::string ranking_tally(const Ranking& ranking);

Grid ranked_grid(const Ranking& ranking);
Grid unranked_grid(const Ranking& ranking);

/// What the figures mean, fast_p, and the notes.
Words ranking_lines(const Ranking& ranking);

std::string render_ranking(const Ranking& ranking, bool color);

}  // namespace kj
