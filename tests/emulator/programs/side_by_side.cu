// Launches that are long enough for their blocks to be shared among host threads.
#include <pthread.h>
#include <sched.h>

#include <set>

#include "checks.cuh"

constexpr int blocks = 512, threads = 128;

static __device__ unsigned long host_thread() {
#if defined(KJ_CUDA_EMULATED)
  return pthread_self();
#else
  return 0;
#endif
}

static __global__ void sum_in_shared(const int* x, int* sums, unsigned long* hosts) {
  __shared__ int fixed[threads];
  extern __shared__ int sized[];
  const auto store = [&](int value) { fixed[threadIdx.x] = sized[threadIdx.x] = value; };
  store(x[blockIdx.x * threads + threadIdx.x]);
  for (unsigned step = threads / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) store(fixed[threadIdx.x] + sized[threadIdx.x + step]);
  }
  if (threadIdx.x != 0) return;
  sums[blockIdx.x] = fixed[0];
  hosts[blockIdx.x] = host_thread();
}

PROGRAM(each_block_has_its_own_shared_memory_on_any_host_thread) {
  cpu_set_t cpus;
  CHECK_OK(sched_getaffinity(0, sizeof cpus, &cpus));
  const std::size_t wanted = std::min(CPU_COUNT(&cpus), 2);
  DeviceArray<int> x(counting(blocks * threads)), sums(blocks);
  DeviceArray<unsigned long> hosts(blocks);
  std::set<unsigned long> seen;
  // On a busy machine a helper may come too late.
  for (int launch = 0; launch < 200 && (launch < 3 || seen.size() < wanted); ++launch) {
    sum_in_shared<<<blocks, threads, threads * sizeof(int)>>>(x, sums, hosts);
    int block = 0;
    for (const int sum : sums.read())
      CHECK(sum == block++ * threads * threads + threads * (threads - 1) / 2);
    for (const unsigned long host : hosts.read()) seen.insert(host);
  }
  CHECK(seen.size() >= wanted);
}

static __global__ void take_tickets(int* next, int* tickets, float* total) {
  __syncthreads();
  if (threadIdx.x == 0) tickets[blockIdx.x] = atomicAdd(next, 1);
  atomicAdd(total, 1.0F / static_cast<float>(1 + blockIdx.x * threadIdx.x));
}

PROGRAM(atomics_come_in_the_same_order_every_time) {
  const auto run = [] {
    DeviceArray<int> next(1), tickets(blocks);
    DeviceArray<float> total(1);
    take_tickets<<<blocks, threads>>>(next, tickets, total);
    CHECK(next.read()[0] == blocks);
    return std::pair(tickets.read(), total.read());
  };
  const auto first = run();
  for (int again = 0; again < 5; ++again) CHECK(run() == first);
}

static __global__ void sum_in_last_block(int* parts, unsigned* arrived, int* total) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = blockIdx.x;
  __threadfence();
  if (atomicInc(arrived, blocks - 1) != blocks - 1) return;
  for (int i = 0; i < blocks; ++i) *total += parts[i];
}

PROGRAM(the_last_block_sees_every_runners_blocks) {
  DeviceArray<int> parts(blocks), total(1);
  DeviceArray<unsigned> arrived(1);
  for (int launch = 0; launch < 10; ++launch)
    sum_in_last_block<<<blocks, threads>>>(parts, arrived, total);
  CHECK(total.read()[0] == 10 * blocks * (blocks - 1) / 2);
}

static __global__ void fill_alike(int* out, int value) {
  if (blockIdx.x % 64 != 0) out[threadIdx.x] = value;
  __syncthreads();
}

PROGRAM(blocks_on_two_runners_may_write_one_value) {
  DeviceArray<int> out(threads);
  for (int value = 1; value <= 20; ++value) fill_alike<<<blocks, threads>>>(out, value);
  CHECK(out.read() == std::vector<int>(threads, 20));
}

// The first block to run, the middle one, waits for nothing.
static __global__ void wait_for_the_first(int* flags) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (blockIdx.x % 16 == 5) {
    while (atomicAdd(&flags[blockIdx.x - 5], 0) == 0) {
    }
  }
  atomicExch(&flags[blockIdx.x], 1);
}

PROGRAM(blocks_on_two_runners_may_wait_for_each_other) {
  for (int launch = 0; launch < 5; ++launch) {
    DeviceArray<int> flags(blocks);
    wait_for_the_first<<<blocks, threads>>>(flags);
    CHECK(flags.read() == std::vector<int>(blocks, 1));
  }
}

static __global__ void overlap_once(int* out) {
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x == 77 ? 300 : blockIdx.x] = blockIdx.x + 1;
}

CRASHING_PROGRAM(one_race_among_many_blocks_is_found,
                 "a race between blocks: a write of byte 1200") {
  DeviceArray<int> out(blocks);
  overlap_once<<<blocks, threads>>>(out);
}

static __global__ void overrun_often(int* out) {
  __syncthreads();
  out[blockIdx.x % 4 == 3 ? blocks * threads : blockIdx.x * threads + threadIdx.x] = 1;
}

CRASHING_PROGRAM(the_fault_is_the_one_that_one_runner_would_meet_first, "block (195, 0, 0)") {
  DeviceArray<int> out(blocks * threads);
  overrun_often<<<blocks, threads>>>(out);
}
