// The cases that come with a problem.
#pragma once

#include <cstdint>
#include <vector>

#include "model/types/scope.hpp"
#include "model/types/suite.hpp"
#include "model/types/task.hpp"

namespace kj {

/// How many random cases a suite has unless --random-cases says otherwise.
int random_case_count(Suite suite);

/// Those of the problem's cases.jsonl, the suite's edge cases, random-0 and so on, then its
/// benchmarks. Only another suite's problem heeds `limits`: its reference may have to run on a
/// case.
std::vector<Task> built_in_tasks(const Problem& problem, Suite suite, std::uint64_t seed,
                                 int random_cases, const Scope* scope = nullptr,
                                 SizeLimits limits = {});

}  // namespace kj
