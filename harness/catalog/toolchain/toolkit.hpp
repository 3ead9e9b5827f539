// Finds NVIDIA's compiler, headers and libraries: in an installed CUDA Toolkit, or in the pip
// packages of an interpreter. Each `python` is as find_python takes it.
#pragma once

#include <optional>
#include <string>

#include "base/system/files.hpp"

namespace kj::device {

/// $CUDACXX's, those that variables name, that of the nvcc on PATH, and the usual folders.
Paths installed_toolkits();

/// The folders of the interpreter's NVIDIA packages, and its prefix, where conda puts them.
const Paths& packaged_toolkits(const std::string& python);

struct Nvcc {
  fs::path program;
  std::string version;  ///< "nvcc release 13.0, V13.0.88"
  int major;
};

/// These three throw a Failure, `skipped`, that says how to get what is missing.
Nvcc find_nvcc(const std::string& python);
/// The folder that has cuda_runtime_api.h.
fs::path find_cuda_headers(const std::string& python);
/// The g++ that compiles for the emulator.
fs::path find_gxx();

/// `soname` is such as "libcufft.so.12". PyTorch must get the libraries that it came with, so for
/// it the packages come first.
std::optional<fs::path> find_cuda_library(const std::string& soname, const std::string& python,
                                          bool prefers_packages = false);

/// "there is no libcufft.so.12 (install ...)"
std::string library_missing(const std::string& soname);

}  // namespace kj::device
