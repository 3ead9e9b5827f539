// The worker's own kernels, which run before and after a sample.
#include "worker/gpu/kernels/global_timer.cuh"
#include "worker/gpu/kernels/sampling.hpp"

using kj::device::Extent;
using kj::device::Gate;

// Waits until the host opens the gate, or `limit_ns` have passed. It is launched with all the
// threads that the GPU can hold, so no kernel of any other stream can start meanwhile. A copy
// engine still can, so a word of an output, if there is one, is watched.
extern "C" __global__ void hold(Gate* gate, std::uint64_t limit_ns,
                                const volatile std::uint64_t* watched) {
  if (threadIdx.x == 0) {
    const bool watches = blockIdx.x == 0 && watched != nullptr;
    const std::uint64_t before = watches ? *watched : 0;
    const std::uint64_t start_ns = global_timer_ns();
    while (gate->is_open == 0 && global_timer_ns() - start_ns < limit_ns) __nanosleep(500);
    if (watches && *watched != before) gate->has_output_changed = 1;
  }
  __syncthreads();
}

// For one address, no two words give the same result.
__device__ std::uint64_t mixed(std::uint64_t word, const void* address) {
  const std::uint64_t product =
      (word ^ reinterpret_cast<std::uintptr_t>(address)) * 0x9e3779b97f4a7c15;
  return (product ^ product >> 29) * 0xbf58476d1ce4e5b9;
}

// Reads every byte of the extents, and adds a hash of them to `sum`. Rows of the grid take extents,
// and its columns share each one.
extern "C" __global__ void digest(const Extent* extents, unsigned count, unsigned long long* sum) {
  const std::size_t thread = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::size_t threads = std::size_t{gridDim.x} * blockDim.x;
  unsigned long long own = 0;
  for (unsigned e = blockIdx.y; e < count; e += gridDim.y) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(extents[e].data);
    const std::size_t size = extents[e].bytes;
    const std::size_t to_word = -reinterpret_cast<std::uintptr_t>(bytes) % 8;
    const std::size_t head = to_word < size ? to_word : size;
    const std::size_t word_count = (size - head) / 8;
    const auto* words = reinterpret_cast<const std::uint64_t*>(bytes + head);
    for (std::size_t i = thread; i < word_count; i += threads) own += mixed(words[i], words + i);
    // The bytes before the first whole word, and those after the last.
    const std::size_t at = thread < head ? thread : thread + 8 * word_count;
    if (at < size) own += mixed(bytes[at], bytes + at);
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) own += __shfl_down_sync(0xffffffff, own, lanes);
  if (threadIdx.x % 32 == 0 && own != 0) atomicAdd(sum, own);
}
