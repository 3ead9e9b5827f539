// Launches, and the kinds of variable, in the forms that ordinary source takes.
#include "checks.cuh"
#include "reverse.cuh"

namespace shapes {

template <class T, int factor>
__global__ void __launch_bounds__(256, 2) scale(T* __restrict__ x, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    x[i] *= factor;
}

struct Step {
  int add, shift;
};

__global__ void step(int* x, Step by = {1, 0}, const int* extra = nullptr) {
  x += threadIdx.x;  // Each thread has its own copy of the arguments.
  *x = (*x + by.add + (extra != nullptr ? *extra : 0)) << by.shift;
}

}  // namespace shapes

#define LAUNCH_ONE(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

PROGRAM(launch_forms) {
  DeviceArray<int> x(std::vector<int>{1});
  shapes::scale<int, (3 > 2 ? 3 : 0)><<<dim3(4 >> 1), 32>>>(x, 1);
  if (x.read()[0] == 3)
    ::shapes::step<<<1, 1, 0, nullptr>>>(x);
  else
    CHECK(false);
  LAUNCH_ONE(shapes::step, x, {1, 1}, NULL);
  void (*const table[])(int*, int) = {shapes::scale<int, 5>, shapes::scale<int, 7>};
  table[1]<<<1, 1>>>(x, 1);
  for (int i = 0; i < 1; ++i) (*table[0])<<<1, 1>>>(x, 1);
  int* data = x;
  int count = 1;
  void* arguments[] = {&data, &count};
  CHECK_OK(cudaLaunchKernel(shapes::scale<int, 2>, 1, 1, arguments));
  CHECK(x.read()[0] == 700);
}

PROGRAM(arguments_are_evaluated_once_and_copied_to_each_thread) {
  DeviceArray<int> x(64);
  int calls = 0;
  shapes::step<<<1, 64>>>(x, {++calls, 0});
  CHECK(calls == 1 && x.read() == std::vector<int>(64, 1));
}

__global__ void number_threads(int* out) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int number = block * blockDim.x * blockDim.y * blockDim.z + thread;
  out[number] += number;
}

PROGRAM(every_thread_of_a_three_dimensional_grid_runs_once) {
  DeviceArray<int> out(2 * 3 * 4 * 5 * 3 * 7);
  number_threads<<<dim3(2, 3, 4), dim3(5, 3, 7)>>>(out);
  CHECK(out.read() == counting(2 * 3 * 4 * 5 * 3 * 7));
}

template <class T, int side>
__global__ void transpose(const T* in, T* out) {
  static __shared__ __align__(16) T tile[side][side + 1], zero[3];
  tile[threadIdx.y][threadIdx.x] = __ldg(&in[threadIdx.y * side + threadIdx.x]);
  if (threadIdx.x + threadIdx.y == 0) zero[0] = 0;
  __syncthreads();
  const auto mirrored = [] { return tile[threadIdx.x][threadIdx.y] + zero[0]; };
  __stcs(&out[threadIdx.y * side + threadIdx.x], mirrored());
}

PROGRAM(static_shared_memory) {
  DeviceArray<int> in(counting(1024)), out(1024);
  transpose<int, 32><<<1, dim3(32, 32)>>>(in, out);
  const std::vector<int> result = out.read();
  for (int i = 0; i < 1024; ++i) CHECK(result[i] == i % 32 * 32 + i / 32);
}

PROGRAM(dynamic_shared_memory_in_a_header_and_beyond_48_kib) {
  constexpr int count = 20000;
  DeviceArray<int> x(counting(count));
  CHECK_OK(
      cudaFuncSetAttribute(reverse<int>, cudaFuncAttributeMaxDynamicSharedMemorySize, count * 4));
  reverse_on_device(x.data(), count);
  const std::vector<int> result = x.read();
  CHECK(std::equal(result.rbegin(), result.rend(), counting(count).begin()));
}

__shared__ int block_total;

__global__ void count_survivors(int* out, int survivors) {
  if (static_cast<int>(threadIdx.x) >= survivors) return;
  if (threadIdx.x == 0) block_total = 0;
  __syncthreads();
  atomicAdd(&block_total, 1);
  const int odd = __syncthreads_count(threadIdx.x % 2);
  const int all = __syncthreads_and(threadIdx.x < 70), any = __syncthreads_or(threadIdx.x == 70);
  if (threadIdx.x != 0) return;
  out[blockIdx.x] = block_total * 10000 + odd * 100 + all * 10 + any;
}

PROGRAM(barriers_count_votes_and_excuse_threads_that_returned) {
  DeviceArray<int> out(3);
  count_survivors<<<3, 128>>>(out, 70);
  CHECK(out.read() == std::vector<int>(3, 703510));
}

__constant__ int weights[3] = {1, 2, 3};
__device__ int total = 100, finished_blocks;

__global__ void weigh(int* last_block_saw) {
  constexpr int table[] = {1, 10, 100};
  atomicAdd(&total, weights[blockIdx.x] * table[blockIdx.x]);
  __threadfence();
  if (atomicAdd(&finished_blocks, 1) == 2) *last_block_saw = atomicAdd(&total, 0);
}

PROGRAM(each_device_has_its_own_constant_and_device_variables) {
  const int seven = 7;
  CHECK_OK(cudaMemcpyToSymbol(weights, &seven, sizeof seven, 2 * sizeof seven));
  for (const int device : {0, 1}) {
    CHECK_OK(cudaSetDevice(device));
    DeviceArray<int> saw(1);
    weigh<<<3, 1>>>(saw);
    int sum = 0;
    CHECK_OK(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
    CHECK(sum == (device == 0 ? 821 : 421) && saw.read()[0] == sum);
  }
}

template <class Function>
__global__ void apply(int4* x, Function function) {
  const int4 old = __ldcg(x + threadIdx.x);
  x[threadIdx.x] = make_int4(function(old.w), function(old.z), function(old.y), function(old.x));
}

PROGRAM(vector_types_and_device_lambdas) {
  DeviceArray<int> x(counting(8));
  const int offset = 10;
  apply<<<1, 2>>>(reinterpret_cast<int4*>(x.data()),
                  [=] __device__(int value) { return value + offset; });
  CHECK(x.read() == std::vector<int>{13, 12, 11, 10, 17, 16, 15, 14});
}

__global__ void take_turns(int* turn, int* order) {
  const int warp = threadIdx.x / 32;
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(turn, warp, -1) != warp) {
  }
  order[warp] = warp;
  atomicExch(turn, warp + 1);
}

PROGRAM(a_thread_may_spin_on_another_of_its_block) {
  DeviceArray<int> turn(1), order(8);
  take_turns<<<1, 256>>>(turn, order);
  CHECK(order.read() == counting(8));
}

PROGRAM(launches_through_a_void_pointer_and_with_attributes) {
  DeviceArray<int> x(std::vector<int>{1});
  int* data = x;
  shapes::Step by{2, 1};
  const int* extra = nullptr;
  void* arguments[] = {&data, &by, &extra};
  const void* kernel = reinterpret_cast<void*>(shapes::step);
  CHECK_OK(cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
  CHECK_OK(cudaLaunchCooperativeKernel(kernel, 1, 1, arguments));
  cudaLaunchConfig_t launch{};
  launch.gridDim = launch.blockDim = 1;
  CHECK_OK(cudaLaunchKernelExC(&launch, kernel, arguments));
  CHECK_OK(cudaLaunchKernelEx(&launch, shapes::scale<int, 3>, data, 1L));
  CHECK(x.read()[0] == 108);
}

extern __shared__ float pool[];
extern __shared__ float pool[];

__device__ float lerp(float a, float b, float t) { return a + t * (b - a); }

__global__ void interpolate(float* out) {
  pool[0] = lerp(2, 4, 0.5F);
  extern __shared__ float pool[];
  extern __shared__ float pool[];
  *out = pool[0];
}

PROGRAM(extern_shared_may_be_repeated_and_lerp_is_the_users) {
  DeviceArray<float> out(1);
  interpolate<<<1, 1, 4>>>(out);
  CHECK(out.read()[0] == 3);
}

namespace {
// Its constructor and destructor are for the host alone.
struct Owner {
  Owner() { cudaMallocManaged(&copy, sizeof(int)); }
  Owner(const Owner& other) : Owner() { *copy = *other.copy; }
  ~Owner() { cudaFree(copy); }
  int* copy = nullptr;
};
__global__ void add_to(int& total, Owner addend, int (&pair)[2]) {
  total += *addend.copy;
  pair[1] = total;
}
}  // namespace

PROGRAM(references_are_shared_and_objects_are_copied_as_bytes) {
  Owner total, addend;
  *total.copy = 3;
  *addend.copy = 4;
  int(*pair)[2] = nullptr;
  CHECK_OK(cudaMallocManaged(&pair, sizeof *pair));
  add_to<<<1, 1>>>(*total.copy, addend, *pair);
  CHECK_OK(cudaDeviceSynchronize());
  CHECK(*total.copy == 7 && (*pair)[1] == 7);
  CHECK_OK(cudaFree(pair));
}

#if CUDART_VERSION >= 13000
REFUSED_PROGRAM(hints_check_their_arguments, "not all managed memory") {
  char* managed = nullptr;
  CHECK_OK(cudaMallocManaged(&managed, 64));
  const cudaMemLocation device{cudaMemLocationTypeDevice, 0};
  CHECK_OK(cudaMemAdvise(managed, 64, cudaMemAdviseSetReadMostly, device));
  CHECK_OK(cudaMemPrefetchAsync(managed, 64, device, 0));
  CHECK(cudaMemPrefetchAsync(managed, 65, device, 0) == cudaErrorInvalidValue);
  cudaMemPool_t pool = nullptr;
  unsigned long long threshold = ~0ULL;
  CHECK_OK(cudaDeviceGetDefaultMemPool(&pool, 1));
  CHECK_OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  CHECK_OK(cudaFree(managed));
}
#endif
