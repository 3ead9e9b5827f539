// What nvcc says of a solution that runs on the emulator.
#pragma once

#include "catalog/toolchain/build.hpp"

namespace kj::device {

/// It neither accepts nor objects where there is no nvcc, or where that cannot tell.
struct NvccOpinion {
  bool accepts = false;
  std::optional<Failure> objection{};
  std::vector<KernelInfo> kernels{};
};

/// Compiles each .cu file among `sources`, through the cache, and links nothing. Throws a Failure
/// only if the machine is at fault.
NvccOpinion ask_nvcc(const Solution& solution, Paths sources, const BuildOptions& options);

}  // namespace kj::device
