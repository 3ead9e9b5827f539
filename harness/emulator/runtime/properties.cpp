// The runtime API for the properties of devices and kernels, and for occupancy.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "emulator/runtime/device.hpp"
#include "emulator/runtime/launch.hpp"
#include "emulator/runtime/scheduler.hpp"

using namespace kj::emulator;

namespace {

cudaDeviceProp properties_of(int device) {
  require_device(device);
  cudaDeviceProp p{};
  std::strcpy(p.name, "kjudge CUDA emulator");
  p.uuid.bytes[0] = static_cast<char>(device + 1);
  p.pciBusID = device;
  p.major = 8;
  p.totalGlobalMem = device_memory_bytes();
  p.totalConstMem = 64 << 10;
  p.sharedMemPerBlock = default_shared_bytes;
  p.sharedMemPerBlockOptin = max_shared_bytes;
  p.reservedSharedMemPerBlock = 1 << 10;
  p.sharedMemPerMultiprocessor = max_shared_bytes + p.reservedSharedMemPerBlock;
  p.regsPerBlock = p.regsPerMultiprocessor = 64 << 10;
  p.warpSize = warpSize;
  p.memPitch = 0x7fffffff;
  p.textureAlignment = 512;
  p.texturePitchAlignment = 32;
  p.maxThreadsPerBlock = max_block_threads;
  std::ranges::copy(max_block_shape, p.maxThreadsDim);
  std::ranges::copy(max_grid_shape, p.maxGridSize);
  p.multiProcessorCount = multiprocessor_count();
  p.maxThreadsPerMultiProcessor = 2048;
  p.maxBlocksPerMultiProcessor = 32;
  p.l2CacheSize = 1 << 20;
  p.memoryBusWidth = 64;
  p.asyncEngineCount = p.concurrentKernels = p.streamPrioritiesSupported = 1;
  p.unifiedAddressing = p.canMapHostMemory = p.hostRegisterSupported = 1;
  p.cooperativeLaunch = p.managedMemory = p.memoryPoolsSupported = 1;
  return p;
}

std::size_t attribute_of(const cudaDeviceProp& p, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return p.maxThreadsDim[0];
    case cudaDevAttrMaxBlockDimY: return p.maxThreadsDim[1];
    case cudaDevAttrMaxBlockDimZ: return p.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return p.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return p.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return p.maxGridSize[2];
    case cudaDevAttrMaxSharedMemoryPerBlock: return p.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return p.sharedMemPerBlockOptin;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return p.sharedMemPerMultiprocessor;
    case cudaDevAttrReservedSharedMemoryPerBlock: return p.reservedSharedMemPerBlock;
    case cudaDevAttrTotalConstantMemory: return p.totalConstMem;
    case cudaDevAttrWarpSize: return p.warpSize;
    case cudaDevAttrMaxPitch: return p.memPitch;
    case cudaDevAttrMaxRegistersPerBlock: return p.regsPerBlock;
    case cudaDevAttrMaxRegistersPerMultiprocessor: return p.regsPerMultiprocessor;
    case cudaDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return p.maxBlocksPerMultiProcessor;
    case cudaDevAttrComputeCapabilityMajor: return p.major;
    case cudaDevAttrComputeCapabilityMinor: return p.minor;
    case cudaDevAttrL2CacheSize: return p.l2CacheSize;
    case cudaDevAttrGlobalMemoryBusWidth: return p.memoryBusWidth;
    case cudaDevAttrUnifiedAddressing: return p.unifiedAddressing;
    case cudaDevAttrCanMapHostMemory: return p.canMapHostMemory;
    case cudaDevAttrManagedMemory: return p.managedMemory;
    case cudaDevAttrMemoryPoolsSupported: return p.memoryPoolsSupported;
    case cudaDevAttrConcurrentKernels: return p.concurrentKernels;
    case cudaDevAttrAsyncEngineCount: return p.asyncEngineCount;
    case cudaDevAttrCooperativeLaunch: return p.cooperativeLaunch;
    case cudaDevAttrPciBusId: return p.pciBusID;
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate: return 1'000'000;  // In kHz, and made up.
    case cudaDevAttrPciDeviceId:
    case cudaDevAttrPciDomainId:
    case cudaDevAttrEccEnabled:
    case cudaDevAttrIntegrated:
    case cudaDevAttrComputeMode:
    case cudaDevAttrKernelExecTimeout:
    case cudaDevAttrPageableMemoryAccess:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrClusterLaunch: return 0;
    default:
      report_not_emulated(fmt::format("device attribute {}", static_cast<int>(attribute)).c_str());
      return 0;
  }
}

}  // namespace

// So few that grid-stride loops go round more than once on small cases.
int kj::emulator::multiprocessor_count() {
  const char* chosen = std::getenv("KJUDGE_EMULATED_SMS");
  const int count = chosen == nullptr ? 4 : std::atoi(chosen);
  require(count >= 1, "KJUDGE_EMULATED_SMS must be a positive number");
  return count;
}

int kj::emulator::blocks_per_multiprocessor(std::size_t threads, std::size_t dynamic_shared_bytes) {
  const cudaDeviceProp p = properties_of(current_device());
  const int by_threads = p.maxThreadsPerMultiProcessor / ((threads - 1) / 32 + 1) / 32;
  const int by_memory =
      p.sharedMemPerMultiprocessor / (dynamic_shared_bytes + p.reservedSharedMemPerBlock);
  return std::min({by_threads, by_memory, p.maxBlocksPerMultiProcessor});
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return api_call(__func__, [&] { give(properties, properties_of(device)); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_call(__func__, [&] { give(value, attribute_of(properties_of(device), attribute)); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return api_call(__func__, [&] {
    const Kernel& kernel = kernel_at(function);
    cudaFuncAttributes known{};
    known.maxThreadsPerBlock = kernel.max_threads;
    known.maxDynamicSharedSizeBytes = dynamic_shared_limit(kernel);
    known.ptxVersion = known.binaryVersion = 80;
    known.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
    give(attributes, known);
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api_call(__func__, [&] {
    Kernel& kernel = kernel_at(function);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && static_cast<std::size_t>(value) <= max_shared_bytes,
              "a block can have at most 163 KiB of shared memory");
      kernel.dynamic_shared_limit[current_device()] = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= -1 && value <= 100, "the carveout is a percentage, or -1");
    } else {
      report_not_emulated("a thread block cluster");
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache) {
  return api_call(__func__, [&] { kernel_at(function); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned) {
  return api_call(__func__, [&] {
    const Kernel& kernel = kernel_at(function);
    require(threads > 0, "the block size must be positive");
    const bool fits = static_cast<unsigned>(threads) <= kernel.max_threads &&
                      shared_bytes <= dynamic_shared_limit(kernel);
    give(blocks, fits ? blocks_per_multiprocessor(threads, shared_bytes) : 0);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                shared_bytes, cudaOccupancyDefault);
}
