// What each kernel takes of a multiprocessor.
#pragma once

#include <string>
#include <vector>

#include "model/types/solution.hpp"

namespace kj::device {

/// From what `nvcc -Xptxas -v` printed.
std::vector<KernelInfo> parse_kernels(const std::string& log);

}  // namespace kj::device
