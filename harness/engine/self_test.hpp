// A problem's test of itself, which keeps its faults from being laid on a solution.
#pragma once

#include "base/system/errors.hpp"
#include "catalog/selection/plan.hpp"
#include "engine/execution/executor.hpp"

namespace kj {

struct ProblemFault : UsageError {
  ProblemFault(const Problem& problem, const std::string& cause)
      : UsageError("the problem " + problem.name +
                   " is at fault, so no solution was judged: " + cause) {}
};

/// Throws a ProblemFault unless the reference is repeatable, and each benchmark has a fill on which
/// zeros fail, one on which a copy of an input does, and one on which the answer to other inputs
/// does.
void test_reference(const ProblemPlan& plan, std::uint64_t seed);

/// Throws a ProblemFault if `outcome`, which is that of the problem's baseline, is a wrong one.
void require_right_baseline(const Task& task, const Outcome& outcome);

}  // namespace kj
