// The functions that launch a kernel, on a GPU or on the emulator.
#pragma once

#include <string>
#include <string_view>

namespace kj {

struct Launcher {
  std::string_view symbol;  ///< Or the start of one, as there are variants for per-thread streams.
  bool has_kernel_second;   ///< Among its arguments. Else first.
  /// For that argument. It may call the CUDA runtime, so it is not for inside a launch.
  std::string (*name_of)(void* kernel);
};

/// Null for any other function.
const Launcher* launcher_called(std::string_view symbol);

}  // namespace kj
