// What a problem gets for the parts of kj::Problem that it leaves unset.
#pragma once

#include "kjudge/problem.hpp"

namespace kj {

/// The standard generator, a cost of touching each tensor once, and edge and random cases that are
/// its benchmarks at other sizes. `problem` must not move afterwards. Throws UsageError if it lacks
/// a part that has no default.
void supply_defaults(Problem& problem);

/// Throws UsageError, which starts with `where`, for a fill that the standard generator lacks.
void require_standard_fills(const std::vector<std::string>& fills, const std::string& where);

/// Each input is read once and each output written once, with no arithmetic.
Cost cost_of_touching(const Problem& problem, const Case& item);

/// The example at small sizes, if there are any that the problem accepts.
std::optional<Case> modest_case(const Problem& problem, const Case& example);

}  // namespace kj
