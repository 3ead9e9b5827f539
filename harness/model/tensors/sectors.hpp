// The least global-memory traffic of a case on a GPU.
#pragma once

#include "model/types/counters.hpp"
#include "model/types/task.hpp"

namespace kj {

/// The 32-byte sectors that hold any element, where only `offset` misaligns the tensor.
std::int64_t distinct_sectors(const TensorSpec& spec);

/// Those of its inputs and of its outputs. Where the problem's cost says that only a part of the
/// inputs need be read, the loads are that part's bytes.
LeastSectors least_sectors(const Task& task);

}  // namespace kj
