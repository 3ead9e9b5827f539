// The executor for distributed problems. It holds no tensors: each rank's agent makes and checks
// its own slices.
#pragma once

#include "engine/execution/executor.hpp"
#include "engine/process/worker_pool.hpp"

namespace kj::ranks {

std::unique_ptr<Executor> make_rank_executor(const ExecutorPlan& plan, WorkerPool& pool);

}  // namespace kj::ranks
