// What the compilations of CUDA source share, for a GPU or for the emulator.
#pragma once

#include "catalog/toolchain/build.hpp"
#include "catalog/toolchain/compile.hpp"

namespace kj::device {

/// The language, and ptxas's account of each kernel.
Words usual_nvcc_flags();
Words package_header_flags(const std::string& python);
std::string nvcc_linker_option(const std::string& option);

/// False if nvcc cannot take it as a source.
bool is_plain_path(const fs::path& path);

/// Sets the solution's `flags` and `loadable`. Throws a Failure.
void compile_cuda(Solution& solution, Compilation job, const Tracking& tracking,
                  const BuildOptions& options);
/// The same, and its `kernels`.
void compile_with_nvcc(Solution& solution, Compilation job, const BuildOptions& options);

/// From the file of the same name that ends in .log.
std::vector<KernelInfo> kernels_logged_beside(fs::path file);

}  // namespace kj::device
