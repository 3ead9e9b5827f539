// What a problem gets for the parts of kj::Problem that it leaves unset.
#pragma once

#include "kjudge/problem.hpp"

namespace kj {

/// The standard generator, a cost of touching each tensor once, and edge and random cases that are
/// its benchmarks at other sizes. `problem` must not move afterwards. Throws UsageError if it lacks
/// a part that has no default.
void supply_defaults(Problem& problem);

}  // namespace kj
