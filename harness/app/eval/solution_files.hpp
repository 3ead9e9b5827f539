// Which file below a folder is a solution to which problem.
#pragma once

#include "app/eval/problem_set.hpp"

namespace kj {

/// Gives the problems their solutions, and drops each group that got none. Returns the files that
/// look like solutions and are for no problem. Throws UsageError if there is no solution, or if a
/// name is ambiguous.
Words assign_solutions(std::vector<SetProblem>& problems, const fs::path& folder);

}  // namespace kj
