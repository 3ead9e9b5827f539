#include "emulator/runtime/launch.hpp"

#include <fmt/format.h>

#include <vector>

#include "emulator/runtime/access.hpp"
#include "emulator/runtime/device.hpp"
#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {
namespace {

static_assert(std::extent_v<decltype(Kernel::dynamic_shared_limit)> == max_devices);

struct Configuration {
  dim3 grid, shape;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

// A stack, since working out one launch's arguments may make another.
thread_local std::vector<Configuration> configurations;
thread_local Kernel** wanted_description = nullptr;

[[noreturn]] void refuse(cudaError_t error, const std::string& why) {
  throw Refusal{error, why, Cause::invalid_launch};
}

void check_shape(const char* what, dim3 shape, const std::array<unsigned, 3>& most) {
  if (shape.x - 1 < most[0] && shape.y - 1 < most[1] && shape.z - 1 < most[2]) return;
  refuse(cudaErrorInvalidConfiguration,
         fmt::format("the {} is {}, but must be from (1, 1, 1) to {}", what, to_string(shape),
                     to_string({most[0], most[1], most[2]})));
}

void check_limits(const Kernel& kernel, const Configuration& asked) {
  const std::uint64_t threads = std::uint64_t{asked.shape.x} * asked.shape.y * asked.shape.z;
  if (threads > max_block_threads) {
    refuse(cudaErrorInvalidConfiguration,
           fmt::format("too many threads in a block: {}, where the limit is {}", threads,
                       max_block_threads));
  }
  if (threads > kernel.max_threads) {
    refuse(cudaErrorInvalidValue,
           fmt::format("too many threads in a block: {}, where __launch_bounds__ allows {}",
                       threads, kernel.max_threads));
  }
  check_shape("block", asked.shape, max_block_shape);
  check_shape("grid", asked.grid, max_grid_shape);
  if (asked.shared_bytes > dynamic_shared_limit(kernel)) {
    refuse(cudaErrorInvalidValue,
           fmt::format("too much dynamic shared memory: {} bytes, where the kernel's limit is {} "
                       "(cudaFuncSetAttribute raises it)",
                       asked.shared_bytes, dynamic_shared_limit(kernel)));
  }
  if (device_of(asked.stream) != current_device()) {
    refuse(cudaErrorInvalidResourceHandle,
           fmt::format("the stream belongs to device {}, but device {} is current",
                       device_of(asked.stream), current_device()));
  }
}

}  // namespace

// A function has no portable way to name its own address, so the kernel is asked instead: it is
// called with no arguments, and its first statement answers and returns before using any.
Kernel& kernel_at(const void* function) {
  Kernel* kernel = nullptr;
  wanted_description = &kernel;
  if (function != nullptr) reinterpret_cast<void (*)()>(const_cast<void*>(function))();
  wanted_description = nullptr;
  require(kernel != nullptr, "the function is not a kernel", cudaErrorInvalidDeviceFunction);
  return *kernel;
}

bool only_described(Kernel& kernel) {
  if (wanted_description == nullptr) return false;
  *wanted_description = &kernel;
  return true;
}

std::size_t dynamic_shared_limit(const Kernel& kernel) {
  const int chosen = kernel.dynamic_shared_limit[current_device()];
  return chosen != 0 ? chosen : default_shared_bytes;
}

void configure(dim3 grid, dim3 shape, std::size_t shared_bytes, cudaStream_t stream) {
  configurations.push_back({grid, shape, shared_bytes, stream});
}

void launch(Kernel& kernel, void (*thread)(const void*), const void* arguments, std::size_t bytes) {
  api_call(fmt::format("the launch of {}", kernel.name).c_str(), [&] {
    if (configurations.empty()) refuse(cudaErrorMissingConfiguration, "it has no <<<>>>");
    const Configuration asked = configurations.back();
    configurations.pop_back();
    check_limits(kernel, asked);
    const bool raised = kernel.dynamic_shared_limit[current_device()] != 0;
    const Launch launch{kernel,
                        thread,
                        Range::of(arguments, bytes),
                        asked.grid,
                        asked.shape,
                        asked.shared_bytes,
                        raised ? max_shared_bytes : default_shared_bytes};
    const KernelMemory memory(launch);
    run_grid(launch);
  });
}

}  // namespace kj::emulator
