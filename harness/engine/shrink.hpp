// Reduces a wrong answer or a crash to a small case.
#pragma once

#include <optional>

#include "engine/process/worker_pool.hpp"
#include "model/types/scope.hpp"
#include "model/types/task.hpp"

namespace kj {

inline constexpr double shrink_budget_s = 5;

inline constexpr const char* shrunk_case_name = "shrunk";

struct Culprit {
  const Task& task;
  const Solution& solution;
  Verdict verdict;
  const Solution* baseline;  ///< If set, a case that it fails too is no evidence.
};

/// A case inside the scope, as small as a few seconds could make it, on which the solution gets the
/// same verdict under the pool's seed. A small one has its values written out.
std::optional<Case> shrink(const Culprit& culprit, const Scope* scope, WorkerPool& pool);

}  // namespace kj
