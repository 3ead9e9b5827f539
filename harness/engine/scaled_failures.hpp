// Tells a wrong solution from one that is written for a suite's original sizes.
#pragma once

#include "engine/execution/executor.hpp"
#include "engine/process/worker_pool.hpp"

namespace kj {

/// If it failed on the suite's own inputs at scaled sizes, and either passes at sizes that it may
/// be written for or cannot be tried there, the verdict becomes `unsupported`.
void excuse_scaled_failure(const Task& task, const Solution& solution, WorkerPool& pool,
                           Outcome& outcome);

}  // namespace kj
