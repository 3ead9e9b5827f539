// Python solutions on the emulator.
#pragma once

#include "catalog/toolchain/build.hpp"

namespace kj::device {

/// Builds the bridge and the precompiled header for the solution's PyTorch, unless they are cached,
/// and tells its workers of them. Throws a Failure, `skipped`, if that cannot be done.
void set_up_emulated_pytorch(Solution& solution, const BuildOptions& options);

/// What each of the solution's results must say of how it was run.
Words emulation_notes(const Solution& solution);

}  // namespace kj::device
