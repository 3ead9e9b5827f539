// The toolkit's own cooperative groups, libcu++ and pipeline primitives.
#undef NDEBUG
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_pipeline.h>

#include <cassert>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/std/array>
#include <cuda/std/limits>

#include "../programs/checks.cuh"

namespace cg = cooperative_groups;

__global__ void tiles() {
  const cg::thread_block block = cg::this_thread_block();
  const int rank = block.thread_rank();
  const auto warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  assert(cg::reduce(warp, rank, cg::plus<int>()) == 496 + rank / 32 * 1024);
  assert(cg::reduce(eight, rank * 0.5F, cg::greater<float>()) == (rank | 7) * 0.5F);
  assert(cg::inclusive_scan(eight, 2) == rank % 8 * 2 + 2 &&
         eight.shfl(rank, 1) == rank / 8 * 8 + 1);
  assert(eight.ballot(rank % 2) == 0xaa &&
         cg::tiled_partition(block, 4).thread_rank() == rank % 4U);
  const auto two_warps = cg::tiled_partition<64>(block);
  assert(cg::reduce(two_warps, 1, cg::plus<int>()) == 64);
  assert(cg::labeled_partition(warp, rank % 4).size() == 8);
  if (rank % 2 == 1) {
    const cg::coalesced_group odd = cg::coalesced_threads();
    assert(odd.size() == 16 && odd.shfl(rank, 2) == rank / 32 * 32 + 5);
    assert(cg::exclusive_scan(odd, 1) == rank % 32 / 2);
  }
}

PROGRAM(tiles_and_coalesced_groups) { tiles<<<2, 128>>>(); }

__global__ void mirror_in_block(int* x, bool synchronises) {
  __shared__ int staged[64];
  const cg::thread_block block = cg::this_thread_block();
  staged[block.thread_rank()] = x[block.thread_rank()];
  if (synchronises) {
    block.sync();
  } else {
    cg::tiled_partition<32>(block).sync();
  }
  x[block.thread_rank()] = staged[63 - block.thread_rank()];
}

PROGRAM(a_block_group_synchronises) {
  DeviceArray<int> x(counting(64));
  mirror_in_block<<<1, 64>>>(x, true);
  CHECK(x.read()[1] == 62);
}

CRASHING_PROGRAM(a_tile_does_not_synchronise_its_block, "a missing barrier") {
  DeviceArray<int> x(64);
  mirror_in_block<<<1, 64>>>(x, false);
}

__global__ void mirror_in_grid(int* x, int* out, bool synchronises) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < 3; ++round) {
    x[grid.thread_rank()] = grid.thread_rank() + round;
    if (synchronises) grid.sync();
    out[grid.thread_rank()] += x[grid.size() - 1 - grid.thread_rank()];
    if (synchronises) grid.sync();
  }
}

static std::vector<int> mirrored_in_grid(bool synchronises) {
  DeviceArray<int> x(256), out(256);
  int *data = x, *result = out;
  void* arguments[] = {&data, &result, &synchronises};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(mirror_in_grid), 4, 64, arguments);
  return cudaDeviceSynchronize() == cudaSuccess ? out.read() : std::vector<int>(256);
}

PROGRAM(a_grid_synchronises) {
  const std::vector<int> out = mirrored_in_grid(true);
  for (int i = 0; i < 256; ++i) CHECK(out[i] == 3 * (255 - i) + 3);
}

CRASHING_PROGRAM(a_grid_without_its_sync, "race") { mirrored_in_grid(false); }

CRASHING_PROGRAM(a_grid_sync_in_an_ordinary_launch, "__trap") {
  DeviceArray<int> x(256), out(256);
  mirror_in_grid<<<4, 64>>>(x, out, true);
}

// The last block to arrive sums what the others published.
__global__ void publish(int* parts, int* arrived, int* total, cuda::memory_order order) {
  parts[blockIdx.x] = blockIdx.x + 1;
  cuda::atomic_ref<int, cuda::thread_scope_device> counter(*arrived);
  if (counter.fetch_add(1, order) != 3) return;
  const cuda::std::array<int, 4> seen{parts[0], parts[1], parts[2], parts[3]};
  for (const int part : seen) *total += cuda::std::min(part, cuda::std::numeric_limits<int>::max());
}

PROGRAM(an_atomic_that_acquires_and_releases) {
  DeviceArray<int> parts(4), arrived(1), total(1);
  publish<<<4, 1>>>(parts, arrived, total, cuda::memory_order_acq_rel);
  CHECK(total.read()[0] == 10);
  cuda::atomic<int> on_host(1);
  CHECK(on_host.fetch_add(2) == 1 && on_host.load() == 3);
}

CRASHING_PROGRAM(a_relaxed_atomic_publishes_nothing, "race") {
  DeviceArray<int> parts(4), arrived(1), total(1);
  publish<<<4, 1>>>(parts, arrived, total, cuda::memory_order_relaxed);
}

enum class Copy { group, barrier, thread_pipeline, block_pipeline, primitives };

#pragma nv_diag_suppress static_var_with_dynamic_init
template <Copy copy>
__global__ void mirror_by_copy(const int* in, int* out, bool waits) {
  alignas(16) __shared__ int staged[64];
  const cg::thread_block block = cg::this_thread_block();
  const int rank = block.thread_rank();
  if constexpr (copy == Copy::group) {
    cg::memcpy_async(block, staged, in, sizeof staged);
    if (waits) cg::wait(block);
  } else if constexpr (copy == Copy::barrier) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (rank == 0) init(&barrier, block.size());
    block.sync();
    cuda::memcpy_async(block, staged, in, cuda::aligned_size_t<16>(sizeof staged), barrier);
    if (waits) barrier.arrive_and_wait();
  } else if constexpr (copy == Copy::thread_pipeline) {
    auto pipeline = cuda::make_pipeline();
    pipeline.producer_acquire();
    cuda::memcpy_async(&staged[rank], &in[rank], sizeof(int), pipeline);
    pipeline.producer_commit();
    if (waits) pipeline.consumer_wait();
    block.sync();
  } else if constexpr (copy == Copy::block_pipeline) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto pipeline = cuda::make_pipeline(block, &state);
    pipeline.producer_acquire();
    cuda::memcpy_async(block, staged, in, sizeof staged, pipeline);
    pipeline.producer_commit();
    if (waits) pipeline.consumer_wait();
  } else {
    __pipeline_memcpy_async(&staged[rank], &in[rank], sizeof(int));
    __pipeline_commit();
    if (waits) __pipeline_wait_prior(0);
    block.sync();
  }
  out[rank] = staged[63 - rank];
}

template <Copy copy>
void copy_and_mirror(bool waits) {
  DeviceArray<int> in(counting(64)), out(64);
  mirror_by_copy<copy><<<1, 64>>>(in, out, waits);
  if (waits) CHECK(std::ranges::equal(out.read(), counting(64), {}, [](int x) { return 63 - x; }));
}

#define COPY_PROGRAMS(copy)                                                        \
  PROGRAM(an_asynchronous_copy_by_##copy) { copy_and_mirror<Copy::copy>(true); }   \
  CRASHING_PROGRAM(a_copy_by_##copy##_that_is_not_waited_for, "of staged races") { \
    copy_and_mirror<Copy::copy>(false);                                            \
  }
COPY_PROGRAMS(group)
COPY_PROGRAMS(barrier)
COPY_PROGRAMS(thread_pipeline)
COPY_PROGRAMS(block_pipeline)
COPY_PROGRAMS(primitives)
