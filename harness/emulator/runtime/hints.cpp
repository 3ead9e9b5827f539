// Calls that change only where memory lives or how long it is kept. Their arguments are checked.
#include "emulator/runtime/device.hpp"
#include "emulator/runtime/memory.hpp"

namespace kj::emulator {
namespace {

void require_managed(const void* pointer, std::size_t bytes) {
  const Range range = Range::of(pointer, bytes);
  const Allocation* allocation = allocation_near(range.begin);
  require(allocation != nullptr
              ? allocation->type == cudaMemoryTypeManaged && allocation->range.holds(range)
              : symbol_holding(range.begin) != nullptr,
          "the bytes are not all managed memory");
}

char default_pools[16];

}  // namespace

extern "C" {

// CUDA 13 names the place by a struct.
#if CUDART_VERSION >= 13000
using Destination = cudaMemLocation;
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, Destination, unsigned,
                                 cudaStream_t stream) {
#else
using Destination = int;
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, Destination,
                                 cudaStream_t stream) {
#endif
  return api_call(__func__, [&] {
    device_of(stream);
    require_managed(pointer, bytes);
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise, Destination) {
  return api_call(__func__, [&] { require_managed(pointer, bytes); });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api_call(__func__, [&] {
    require_device(device);
    give(pool, reinterpret_cast<cudaMemPool_t>(&default_pools[device]));
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void* value) {
  return api_call(__func__, [&] {
    require(Range::of(default_pools, sizeof default_pools).holds(Range::of(pool, 1)),
            "there is no such pool");
    require(value != nullptr, "the value is null");
  });
}
}

}  // namespace kj::emulator
