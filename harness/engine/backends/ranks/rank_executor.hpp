// The arena for distributed problems. It holds no tensors: each rank's agent makes and checks its
// own slices.
#pragma once

#include "engine/execution/backend.hpp"

namespace kj::ranks {

std::unique_ptr<Arena> make_rank_arena(const ArenaPlan& plan, WorkerPool& pool);

}  // namespace kj::ranks
