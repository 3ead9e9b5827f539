// Races between blocks, streams and the host, and the right kernels that look like them.
#include "checks.cuh"

static __global__ void add_plainly(int* total) { *total += 1; }

CRASHING_PROGRAM(blocks_add_to_one_total,
                 "races.cu:4: a race between blocks: a read of byte 0 of a buffer of 4 races with "
                 "block (1, 0, 0), which wrote it at ") {
  DeviceArray<int> total(1);
  add_plainly<<<2, 1>>>(total);
}

static __global__ void shift_in_place(int* x) {
  const int next = x[blockIdx.x + 1];
  x[blockIdx.x] = next;
}

CRASHING_PROGRAM(both_lines_are_named, "races.cu:15, in kernel shift_in_place") {
  DeviceArray<int> x(counting(3));
  shift_in_place<<<2, 1>>>(x);
}

static __global__ void write_own_number(int* out) { *out = blockIdx.x + 1; }

CRASHING_PROGRAM(blocks_write_different_values, "a race between blocks: a write") {
  DeviceArray<int> out(1);
  write_own_number<<<2, 1>>>(out);
}

static __global__ void write_the_same(int* out) {
  __shared__ int mean;
  mean = 7;
  *out = mean;
}

PROGRAM(a_write_that_changes_nothing_is_no_race) {
  DeviceArray<int> out(1);
  write_the_same<<<3, 64>>>(out);
  CHECK(out.read()[0] == 7);
}

static __global__ void write_own_byte(char* out) { out[blockIdx.x] += blockIdx.x; }

PROGRAM(blocks_may_share_a_word) {
  DeviceArray<char> out(4);
  write_own_byte<<<4, 1>>>(out);
  CHECK(out.read() == std::vector<char>{0, 1, 2, 3});
}

static __global__ void clear_and_add(int* total) {
  if (blockIdx.x == 0) *total = 0;
  atomicAdd(total, 1);
}

CRASHING_PROGRAM(one_block_clears_what_others_add_to, "a race between blocks") {
  DeviceArray<int> total(1);
  clear_and_add<<<4, 1>>>(total);
}

static __global__ void reverse_without_barrier(int* x) { x[threadIdx.x] = x[63 - threadIdx.x] + 1; }

CRASHING_PROGRAM(threads_of_a_block_race_in_global_memory, "a missing barrier") {
  DeviceArray<int> x(counting(64));
  reverse_without_barrier<<<1, 64>>>(x);
}

static __global__ void reuse_in_warp(int* out) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 1;
  __syncwarp();
  if (threadIdx.x == 2) out[0] = value;
  __syncwarp();
  if (threadIdx.x == 1) out[1] = value;
  if (threadIdx.x == 0) value = 2;
}

CRASHING_PROGRAM(a_read_after_a_warp_barrier_races_anew, "races with thread (1, 0, 0)") {
  DeviceArray<int> out(2);
  reuse_in_warp<<<1, 3>>>(out);
}

static __global__ void maximum_by_swapping(int* largest) {
  const int mine = blockIdx.x * blockDim.x + threadIdx.x;
  for (int seen = *largest; seen < mine;) seen = atomicCAS(largest, seen, mine);
}

PROGRAM(a_compare_and_swap_loop_is_no_race) {
  DeviceArray<int> largest(1);
  maximum_by_swapping<<<5, 40>>>(largest);
  CHECK(largest.read()[0] == 199);
}

static __device__ unsigned blocks_done;

template <bool fences>
static __global__ void last_block_sums(int* partial, int* total) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = blockIdx.x + 1;
    if (fences) __threadfence();
    is_last = atomicInc(&blocks_done, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(total, partial[threadIdx.x]);
}

PROGRAM(the_last_block_may_read_what_others_fenced) {
  DeviceArray<int> partial(9), total(1);
  last_block_sums<true><<<9, 32>>>(partial, total);
  CHECK(total.read()[0] == 45);
}

CRASHING_PROGRAM(the_last_block_needs_the_fence, "a race between blocks") {
  DeviceArray<int> partial(9), total(1);
  last_block_sums<false><<<9, 32>>>(partial, total);
}

static __global__ void add_under_lock(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  *total += 1;
  __threadfence();
  atomicExch(lock, 0);
}

PROGRAM(a_lock_orders_blocks) {
  DeviceArray<int> lock(1), total(1);
  add_under_lock<<<7, 40>>>(lock, total);
  CHECK(total.read()[0] == 280);
}

static __global__ void chained_scan(int* sums, volatile int* ready) {
  __shared__ int own;
  if (threadIdx.x == 1) own = blockIdx.x;
  __syncthreads();
  if (threadIdx.x != 0) return;
  while (blockIdx.x > 0 && ready[blockIdx.x - 1] == 0) {
  }
  sums[blockIdx.x] = own + (blockIdx.x > 0 ? sums[blockIdx.x - 1] : 0);
  __threadfence();
  ready[blockIdx.x] = 1;
}

PROGRAM(a_block_may_wait_for_a_lower_one) {
  DeviceArray<int> sums(5000), ready(5000);
  chained_scan<<<5000, 2>>>(sums, ready);
  CHECK(sums.read().back() == 5000 * 4999 / 2);
}

static __global__ void swap_across_grid(int* x, unsigned* arrived) {
  extern __shared__ int kept[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  kept[threadIdx.x] = x[gridDim.x * blockDim.x - 1 - i];
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) {
    }
  }
  __syncthreads();
  x[i] = kept[threadIdx.x];
}

PROGRAM(resident_blocks_keep_their_shared_memory) {
  std::vector<int> values = counting(20 * 48);
  DeviceArray<int> x(values);
  DeviceArray<unsigned> arrived(1);
  swap_across_grid<<<20, 48, 48 * sizeof(int)>>>(x, arrived);
  std::reverse(values.begin(), values.end());
  CHECK(x.read() == values);
}

static __global__ void produce(int* x) { x[threadIdx.x] = threadIdx.x + 1; }
static __global__ void consume(const int* x, int* y) { y[threadIdx.x] = x[threadIdx.x]; }

namespace {

struct TwoStreams {
  explicit TwoStreams(unsigned flags = cudaStreamNonBlocking) {
    CHECK_OK(cudaStreamCreateWithFlags(&first, flags));
    CHECK_OK(cudaStreamCreateWithFlags(&second, flags));
    CHECK_OK(cudaMallocHost(&pinned, 32 * sizeof(int)));
  }
  ~TwoStreams() {
    cudaStreamDestroy(first);
    cudaStreamDestroy(second);
    cudaFreeHost(pinned);
  }

  cudaStream_t first, second;
  DeviceArray<int> x{32}, y{32};
  int* pinned;
};

}  // namespace

CRASHING_PROGRAM(a_stream_does_not_wait,
                 "races.cu:176: a missing wait: a read of byte 124 of a buffer of 128 races with "
                 "kernel produce on another stream, which wrote it at ") {
  TwoStreams s;
  produce<<<1, 32, 0, s.first>>>(s.x);
  consume<<<1, 32, 0, s.second>>>(s.x, s.y);
}

PROGRAM(an_event_orders_two_streams) {
  TwoStreams s;
  cudaEvent_t done;
  CHECK_OK(cudaEventCreate(&done));
  produce<<<1, 32, 0, s.first>>>(s.x);
  CHECK_OK(cudaEventRecord(done, s.first));
  CHECK_OK(cudaStreamWaitEvent(s.second, done));
  consume<<<1, 32, 0, s.second>>>(s.x, s.y);
  CHECK_OK(cudaStreamSynchronize(s.second));
  CHECK(s.x.read() == s.y.read());
}

CRASHING_PROGRAM(an_event_that_was_recorded_too_early, "a missing wait") {
  TwoStreams s;
  cudaEvent_t done;
  CHECK_OK(cudaEventCreate(&done));
  CHECK_OK(cudaEventRecord(done, s.first));
  produce<<<1, 32, 0, s.first>>>(s.x);
  CHECK_OK(cudaStreamWaitEvent(s.second, done));
  consume<<<1, 32, 0, s.second>>>(s.x, s.y);
}

PROGRAM(streams_may_work_on_halves_of_a_buffer) {
  TwoStreams s;
  produce<<<1, 16, 0, s.first>>>(s.x);
  CHECK_OK(cudaMemsetAsync(s.x.data() + 16, 0, 64, s.second));
  produce<<<1, 16, 0, s.second>>>(s.x.data() + 16);
  CHECK_OK(cudaMemcpyAsync(s.pinned, s.x, 64, cudaMemcpyDeviceToHost, s.first));
  CHECK_OK(cudaDeviceSynchronize());
  CHECK(s.pinned[15] == 16);
}

PROGRAM(the_legacy_stream_waits_for_blocking_streams) {
  TwoStreams s(cudaStreamDefault);
  produce<<<1, 32, 0, s.first>>>(s.x);
  consume<<<1, 32>>>(s.x, s.y);
  consume<<<1, 32, 0, s.second>>>(s.y, s.x);
  CHECK(s.x.read()[31] == 32);
}

CRASHING_PROGRAM(but_not_for_others, "by a copy races with kernel produce on another stream") {
  TwoStreams s;
  produce<<<1, 32, 0, s.first>>>(s.x);
  int value = 0;
  cudaMemcpy(&value, s.x, sizeof value, cudaMemcpyDeviceToHost);
}

CRASHING_PROGRAM(a_memset_does_not_hold_up_the_host, "races with a memset on another stream") {
  TwoStreams s;
  CHECK_OK(cudaMemset(s.x, 1, 128));
  consume<<<1, 32, 0, s.first>>>(s.x, s.y);
}

CRASHING_PROGRAM(the_host_reads_before_a_copy_ends, "by the host races with a copy, which wrote") {
  TwoStreams s;
  CHECK_OK(cudaMemcpyAsync(s.pinned, s.x, 128, cudaMemcpyDeviceToHost, s.first));
  CHECK_OK(cudaStreamSynchronize(s.second));
  CHECK(s.pinned[3] == 0);
}

CRASHING_PROGRAM(the_host_reads_managed_memory_too_soon, "by the host races with kernel produce") {
  int* x = nullptr;
  CHECK_OK(cudaMallocManaged(&x, 128));
  produce<<<1, 32>>>(x);
  CHECK(x[0] == 1);
}
