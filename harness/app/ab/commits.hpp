// `ab --git`: the solutions of two commits, on the first one's problems and cases.
#pragma once

#include "app/ab/ab_run.hpp"
#include "app/ab/trees.hpp"

namespace kj {

/// Gives a pair for each solution that both commits have, and a check for each that only NEW
/// has or whose problem it has changed. What needs no running is entered in `comparisons`.
/// `folders` are from --problems-dir. Throws UsageError.
std::vector<AbPlan> plans_between(const Commits& commits, const Words& folders, Job& job,
                                  Comparisons& comparisons, Progress& progress);

}  // namespace kj
