#include "mock.hpp"
#include "worker/gpu/kernels/sampling.cu"

void mock::run_digest(dim3 grid, const Extent* extents, unsigned count, unsigned long long* sum) {
  digest<<<grid, kj::device::sampling_block_threads>>>(extents, count, sum);
}

void mock::run_hold(Gate* gate, std::uint64_t limit_ns, const std::uint64_t* watched) {
  hold<<<1, 2>>>(gate, limit_ns, watched);
}
