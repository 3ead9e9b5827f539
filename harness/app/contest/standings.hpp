// Turns what became of the entries into a report with a leaderboard.
#pragma once

#include "app/contest/contest.hpp"
#include "model/reports/leaderboard.hpp"
#include "report/analysis/scores.hpp"

namespace kj {

/// Of a report with an entry's result and the baseline's for each case.
Evidence evidence_in(const Report& group_timing);

/// Adds the entries' results to `report`, and gives their places.
Leaderboard make_leaderboard(const Contest& contest, const std::vector<Entry>& entries,
                             const std::vector<double>& fast_ps, Report& report);

}  // namespace kj
