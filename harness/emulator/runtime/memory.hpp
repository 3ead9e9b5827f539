// The memory that the runtime knows: allocations, and __device__ and __constant__ variables.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <vector>

#include "emulator/runtime/usage.hpp"

namespace kj::emulator {

/// Device memory's pages are closed except during a kernel or a copy, so the host faults on them.
struct Allocation {
  cudaMemoryType type;
  int device;
  Range range;
  Range usable;  ///< By kernels.
  bool writable = true;
  Reservation fenced;  ///< With its guard pages. Empty for memory that is only registered.
  Usage usage;

  // What the running kernel has opened.
  std::vector<bool> open_granules;
  Range open_span;

  /// By kernels on the current device.
  [[nodiscard]] bool is_reachable() const;
};

/// One variable serves every device, so its contents are swapped when another device wants it.
struct Symbol {
  Range range;
  bool per_device;
  int loaded_device = 0;
  std::vector<std::byte> initial;
  std::map<int, std::vector<std::byte>> unloaded;
  Usage usage;

  void load(int device);
};

/// By first byte.
std::map<const std::byte*, Allocation>& allocations();
std::map<const std::byte*, Symbol>& symbols();

/// The allocation whose bytes or guard pages hold `address`, or null.
Allocation* allocation_near(const std::byte* address);
Symbol* symbol_holding(const std::byte* address);

/// "byte 8 of a buffer of 64"
std::string describe_global(const std::byte* address);

void release_device_memory(int device);

}  // namespace kj::emulator
