// Builds CUDA source for the GPU that is present, or else for the emulator.
#pragma once

#include "catalog/toolchain/build.hpp"

namespace kj::device {

/// A shipped solution's `source` is the recipe that cmake/cuda_solutions.cmake wrote.
/// Sets the solution's `loadable`, `device` and provenance. Throws a Failure.
void build_cuda(Solution& solution, const BuildOptions& options);

}  // namespace kj::device
