// Tells a wrong solution from one that fails only for the size of its case.
#pragma once

#include "engine/execution/executor.hpp"
#include "engine/process/worker_pool.hpp"

namespace kj {

/// A case that was only too slow to emulate becomes `skipped`. If it failed on the suite's own
/// inputs at scaled sizes, and either passes at sizes that it may be written for or cannot be tried
/// there, the verdict becomes `unsupported`.
void excuse_scaled_failure(const Task& task, const Solution& solution, WorkerPool& pool,
                           Outcome& outcome);

}  // namespace kj
