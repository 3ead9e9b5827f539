// A bare `run` is someone's first look at the shipped problems, and should take about a minute.
#pragma once

#include "catalog/selection/plan.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// Unless the user gives a number. Samples keep their length: shorter ones overcharge interpreters.
inline constexpr int tour_rounds = 2;

/// Whether nothing was chosen.
bool is_tour(const Selection& chosen);

/// Of a shipped problem, keeps the small edge cases, a few random ones, the small benchmark and
/// the smallest of the others.
void shorten_for_tour(ProblemPlan& plan);

/// Leaves one result, with no case, for each of the plan's solutions that was skipped throughout.
void fold_skipped(const ProblemPlan& plan, std::vector<Result>& results);

}  // namespace kj
