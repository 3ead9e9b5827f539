// One CUDA kernel as ptxas built it for one architecture.
#pragma once

#include <string>

namespace kj {

struct KernelInfo {
  std::string name{};
  std::string architecture{};
  int registers = 0;
  int shared_bytes = 0;  ///< Static only: the rest is chosen at the launch.
  int local_bytes = 0;
  int spill_bytes = 0;
};

}  // namespace kj
