// CUDA source that takes torch::Tensor, and so runs inside Python.
#pragma once

#include "catalog/toolchain/build.hpp"

namespace kj {

/// Set in the environment of such a solution.
inline constexpr const char* extension_sources_variable = "KJUDGE_EXTENSION_SOURCES";

/// True if it includes PyTorch's headers and has no kj_run.
bool is_torch_extension(const Solution& solution);

/// Makes it a Python solution. worker/python/kjudge_extension_file.py builds and calls it.
void hand_to_python(Solution& solution, const BuildOptions& options);

}  // namespace kj
