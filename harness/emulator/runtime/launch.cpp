#include "emulator/runtime/launch.hpp"

#include <fmt/format.h>

#include <cstring>
#include <optional>
#include <vector>

#include "emulator/runtime/counters.hpp"
#include "emulator/runtime/device.hpp"
#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/grid.hpp"
#include "emulator/runtime/memory.hpp"
#include "emulator/runtime/order.hpp"
#include "emulator/runtime/windows.hpp"

namespace kj::emulator {
namespace {

static_assert(std::extent_v<decltype(Kernel::dynamic_shared_limit)> == max_devices);

struct Configuration {
  dim3 grid, shape;
  std::size_t shared_bytes;
  cudaStream_t stream;
  bool is_cooperative = false;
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
  const std::uint64_t threads = volume(asked.shape);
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

// What cooperative groups expect the driver to give a grid: its own size, and a barrier's count.
class GridWorkspace {
 public:
  explicit GridWorkspace(Launch& launch) {
    if (volume(launch.grid) > resident_block_limit(launch)) {
      refuse(cudaErrorCooperativeLaunchTooLarge,
             fmt::format("a cooperative launch has {} blocks, but only {} can be resident",
                         volume(launch.grid), resident_block_limit(launch)));
    }
    const std::array<unsigned, 2> words{sizeof words, 0};
    require(cudaMallocManaged(&memory_, sizeof words, 0) == cudaSuccess, "",
            cudaErrorMemoryAllocation);
    std::memcpy(memory_, words.data(), sizeof words);
    launch.grid_workspace = memory_;
  }
  GridWorkspace(const GridWorkspace&) = delete;
  GridWorkspace& operator=(const GridWorkspace&) = delete;
  ~GridWorkspace() { allocations().erase(static_cast<std::byte*>(memory_)); }

 private:
  void* memory_ = nullptr;
};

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

void make_cooperative() { configurations.back().is_cooperative = true; }

void launch(Kernel& kernel, void (*thread)(const void*), const void* arguments, std::size_t bytes) {
  api_call(fmt::format("the launch of {}", kernel.name).c_str(), [&] {
    if (configurations.empty()) refuse(cudaErrorMissingConfiguration, "it has no <<<>>>");
    const Configuration asked = configurations.back();
    configurations.pop_back();
    check_limits(kernel, asked);
    const bool raised = kernel.dynamic_shared_limit[current_device()] != 0;
    Launch launch{kernel,
                  thread,
                  Range::of(arguments, bytes),
                  asked.grid,
                  asked.shape,
                  asked.shared_bytes,
                  raised ? max_shared_bytes : default_shared_bytes,
                  nullptr,
                  current_device()};
    std::optional<GridWorkspace> workspace;
    if (asked.is_cooperative) workspace.emplace(launch);
    const WorkScope scope(stream_number(asked.stream), fmt::format("kernel {}", kernel.name), true);
    if (is_counting) ++counts_at(scope.work().origin).launches;
    start_kernel_races(unordered_since());
    const KernelMemory memory(launch);
    if (sticky_error == cudaSuccess) run_grid(launch);
  });
}

}  // namespace kj::emulator
