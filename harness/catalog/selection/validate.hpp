// Holds a user's case to what can be told only from its values, before any solution runs.
#pragma once

#include <cstdint>

#include "model/types/task.hpp"

namespace kj {

/// Throws UsageError, with the file and line, if the case does not fit in memory, its values break
/// the statement, or its `expect` disagrees with the reference.
void validate_case(const Task& task, std::uint64_t seed);

}  // namespace kj
