// Solutions of distributed problems. Each rank's agent holds its own tensors and clock.
#pragma once
#include "engine/execution/backend.hpp"

namespace kj::ranks {

/// For ranks that each run on `device`, which is a back end of one process.
const Backend& ranks_backend(const Backend& device);

}  // namespace kj::ranks
