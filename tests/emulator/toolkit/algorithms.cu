// The toolkit's own CUB and Thrust.
#undef NDEBUG
#include <thrust/device_vector.h>
#include <thrust/fill.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <cassert>
#include <cub/cub.cuh>
#include <numeric>

#include "../programs/checks.cuh"

__global__ void warp_algorithms() {
  __shared__ cub::WarpReduce<float>::TempStorage reduce[2];
  __shared__ cub::WarpScan<int>::TempStorage scan[2];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const float sum = cub::WarpReduce<float>(reduce[warp]).Sum(lane);
  int before = 0;
  cub::WarpScan<int>(scan[warp]).ExclusiveSum(2, before);
  assert((lane != 0 || sum == 496) && before == 2 * lane);
}

PROGRAM(cub_warp_reduce_and_scan) { warp_algorithms<<<1, 64>>>(); }

__global__ void block_algorithms(int* x, bool synchronises) {
  using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, 64, 2>;
  using Scan = cub::BlockScan<int, 64>;
  using Reduce = cub::BlockReduce<int, 64>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Scan::TempStorage scan;
    Reduce::TempStorage reduce;
  } storage;
  int items[2];
  Load(storage.load).Load(x, items);
  if (synchronises) __syncthreads();
  Sort(storage.sort).SortDescending(items);
  __syncthreads();
  Scan(storage.scan).InclusiveSum(items, items);
  __syncthreads();
  const int largest = Reduce(storage.reduce).Reduce(items, cuda::maximum<>());
  cub::StoreDirectBlocked(threadIdx.x, x, items);
  assert(threadIdx.x != 0 || largest == 8128);
}

PROGRAM(cub_block_load_sort_scan_and_reduce) {
  DeviceArray<int> x(counting(128));
  block_algorithms<<<1, 64>>>(x, true);
  const std::vector<int> sums = x.read();
  for (int i = 0; i < 128; ++i) CHECK(sums[i] == (254 - i) * (i + 1) / 2);
}

CRASHING_PROGRAM(cub_storage_reused_without_a_barrier, "a missing barrier") {
  DeviceArray<int> x(128);
  block_algorithms<<<1, 64>>>(x, false);
}

// Enough for several tiles of each algorithm, and so for the look-back between blocks.
constexpr int count = 20011;

static std::vector<int> scrambled() {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = (i + 5) * 7919 % count - 100;
  return values;
}

template <class Algorithm>
void with_storage(Algorithm algorithm) {
  std::size_t bytes = 0;
  CHECK_OK(algorithm(nullptr, bytes));
  DeviceArray<char> storage(bytes);
  algorithm(storage.data(), bytes);
}
#define RUN(algorithm, ...) \
  with_storage(             \
      [&](void* storage, std::size_t& bytes) { return algorithm(storage, bytes, __VA_ARGS__); })

PROGRAM(cub_device_reductions) {
  const std::vector<int> values = scrambled();
  DeviceArray<int> in(values), out(2), offsets({0, 7, count});
  RUN(cub::DeviceReduce::Sum, in.data(), out.data(), count);
  CHECK(out.read()[0] == std::reduce(values.begin(), values.end()));
  RUN(cub::DeviceReduce::ArgMin, in.data(), out.data(), out + 1, count);
  CHECK(out.read() == std::vector<int>{-100, count - 5});
  RUN(cub::DeviceSegmentedReduce::Max, in.data(), out.data(), 2, offsets.data(), offsets + 1);
  CHECK(out.read() == std::vector<int>{*std::max_element(&values[0], &values[7]), count - 101});
}

CRASHING_PROGRAM(cub_device_reduce_of_too_many, "out of bounds") {
  DeviceArray<int> in(count), out(1);
  RUN(cub::DeviceReduce::Sum, in.data(), out.data(), count + 1);
}

struct IsOdd {
  __device__ bool operator()(int x) const { return x % 2 != 0; }
};

PROGRAM(cub_device_scan_select_and_sort) {
  std::vector<int> values = scrambled(), expected(count);
  DeviceArray<int> in(values), out(count), selected(1);
  RUN(cub::DeviceScan::InclusiveSum, in.data(), out.data(), count);
  std::partial_sum(values.begin(), values.end(), expected.begin());
  CHECK(out.read() == expected);
  RUN(cub::DeviceRadixSort::SortKeys, in.data(), out.data(), count);
  std::iota(expected.begin(), expected.end(), -100);
  CHECK(out.read() == expected);
  RUN(cub::DeviceSelect::If, in.data(), out.data(), selected.data(), count, IsOdd());
  std::erase_if(values, [](int x) { return x % 2 == 0; });
  CHECK(selected.read()[0] == count / 2 &&
        std::equal(values.begin(), values.end(), out.read().begin()));
}

PROGRAM(thrust_vectors_and_algorithms) {
  const std::vector<int> values = scrambled();
  thrust::device_vector<int> x(values.begin(), values.end()), y(count);
  thrust::sort(x.begin(), x.end());
  CHECK(x[0] == -100 && x[count - 1] == count - 101);
  thrust::fill(y.begin(), y.end(), 100);
  thrust::transform(x.begin(), x.end(), y.begin(), y.begin(),
                    [] __device__(int a, int b) -> int { return a + b; });
  const thrust::device_ptr<int> first(thrust::raw_pointer_cast(y.data()));
  CHECK(thrust::reduce(first, first + count) == count * (count - 1) / 2);
  thrust::exclusive_scan(y.begin(), y.end(), y.begin());
  CHECK(y[10000] == 49995000);
}

CRASHING_PROGRAM(thrust_fill_past_the_end, "out of bounds") {
  DeviceArray<int> x(10);
  try {
    thrust::fill(thrust::device_ptr<int>(x.data()), thrust::device_ptr<int>(x + 11), 1);
  } catch (const thrust::system_error&) {
  }
}
