// The solution that measures a GPU's ceilings. The attr `kernel` says whether it reads or copies
// its input, or does `operations` instead. The judge takes the best of each kernel's variants. For
// `doctor`, it can also spin for `operations` nanoseconds.
#include <cstdint>
#include <cstdlib>
#include <kjudge/solution.hpp>

#include "global_timer.cuh"

namespace {

constexpr int block_threads = 256;
constexpr int blocks_per_multiprocessor = 8;
constexpr int loads_in_flight = 4;
constexpr int tile = block_threads * loads_in_flight;
constexpr int operations_per_step = 2 * 8;

// Written only for values that do not occur, so that the compiler must keep the work.
__device__ unsigned sink;

// `count` is a multiple of the tile.
template <bool is_copy>
__global__ void __launch_bounds__(block_threads)
    stream_through(const uint4* __restrict__ from, uint4* __restrict__ to, std::int64_t count) {
  unsigned folded = 0;
  for (std::int64_t at = std::int64_t{blockIdx.x} * tile + threadIdx.x; at < count;
       at += std::int64_t{gridDim.x} * tile) {
    uint4 words[loads_in_flight];
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) words[i] = from[at + i * block_threads];
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) {
      if constexpr (is_copy) to[at + i * block_threads] = words[i];
      folded += words[i].x ^ words[i].y ^ words[i].z ^ words[i].w;
    }
  }
  if (!is_copy && folded == 0x9e3779b9U) sink = folded;
}

// Eight chains that do not wait for each other.
template <class T>
__global__ void __launch_bounds__(block_threads) multiply_add(T scale, T shift, int steps) {
  T a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, h = a + 7;
#pragma unroll 32
  for (int step = 0; step < steps; ++step) {
    a = fma(a, scale, shift), b = fma(b, scale, shift), c = fma(c, scale, shift);
    d = fma(d, scale, shift), e = fma(e, scale, shift), f = fma(f, scale, shift);
    g = fma(g, scale, shift), h = fma(h, scale, shift);
  }
  if (a + b + c + d + e + f + g + h < 0) sink = 1;
}

__global__ void spin(std::uint64_t length_ns) {
  if (length_ns == 0) return;
  for (const std::uint64_t start_ns = global_timer_ns();
       global_timer_ns() - start_ns < length_ns;) {
  }
}

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

int resident_blocks(int device) {
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  return multiprocessors * blocks_per_multiprocessor;
}

// Variant 0 has a block for each tile, 1 as many as are resident, and 2 is the driver's own copy.
void probe(const kj::Call& call) {
  static const int variant = std::atoi(std::getenv("KJUDGE_PROBE_VARIANT"));
  static const int resident = resident_blocks(call.raw().inputs[0].device.device_id);
  const auto stream = static_cast<cudaStream_t>(call.raw().cuda_stream);
  const std::string_view kernel = call.text("kernel");
  const auto* from = static_cast<const uint4*>(call.input(0).data);
  const std::int64_t count = call.input(0).count() / 2;
  const auto blocks = static_cast<unsigned>(variant == 0 ? count / tile : resident);
  const auto steps = static_cast<int>(call.integer("operations") / operations_per_step /
                                      (resident * block_threads));
  if (kernel == "read") {
    stream_through<false><<<blocks, block_threads, 0, stream>>>(from, nullptr, count);
  } else if (kernel == "copy" && variant == 2) {
    check(cudaMemcpyAsync(call.output(0).data, from, count * sizeof(uint4),
                          cudaMemcpyDeviceToDevice, stream));
  } else if (kernel == "copy") {
    auto* to = static_cast<uint4*>(call.output(0).data);
    stream_through<true><<<blocks, block_threads, 0, stream>>>(from, to, count);
  } else if (kernel == "spin") {
    spin<<<1, 1, 0, stream>>>(call.integer("operations"));
  } else if (kernel == "float32") {
    multiply_add<<<resident, block_threads, 0, stream>>>(0.999F, 0.5F, steps);
  } else {
    multiply_add<<<resident, block_threads, 0, stream>>>(0.999, 0.5, steps);
  }
  check(cudaGetLastError());
}

}  // namespace

int kj_run(const kj_call* raw) { return kj::guarded(raw, probe); }
