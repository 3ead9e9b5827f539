// Another suite's problem, whose tests an oracle describes.
#pragma once

#include "catalog/problems/project.hpp"
#include "kjudge/problem.hpp"

namespace kj {

/// Throws UsageError if it cannot be loaded. `problem` must not move afterwards.
void describe_suite_problem(const ProblemSource& source, Problem& problem);

}  // namespace kj
