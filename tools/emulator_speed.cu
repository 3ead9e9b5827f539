// How fast the emulator runs three common kernels, and what a launch costs. docs/emulator.md has
// the command and the figures.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "../harness/emulator/control.hpp"

namespace {

constexpr int tile = 16;
constexpr int threads = 256;

__global__ void add(const float* a, const float* b, float* sum, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) sum[i] = a[i] + b[i];
}

__global__ void multiply(const float* a, const float* b, float* product, int side) {
  __shared__ float a_tile[tile][tile], b_tile[tile][tile];
  const int row = blockIdx.y * tile + threadIdx.y, column = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (int first = 0; first < side; first += tile) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * side + first + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * side + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
    __syncthreads();
  }
  product[row * side + column] = sum;
}

__global__ void reduce(const float* x, float* sums) {
  __shared__ float partial[threads];
  partial[threadIdx.x] = x[blockIdx.x * threads + threadIdx.x];
  __syncthreads();
  for (unsigned step = threads / 2; step > 0; step /= 2) {
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

float* zeros(std::size_t count) {
  float* data = nullptr;
  cudaMalloc(&data, count * sizeof(float));
  cudaMemset(data, 0, count * sizeof(float));
  return data;
}

template <class Launch>
double median_s(const Launch& launch) {
  double times_s[9];
  for (double& time_s : times_s) {
    const auto start = std::chrono::steady_clock::now();
    launch();
    cudaDeviceSynchronize();
    time_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times_s);
  return times_s[4];
}

}  // namespace

int main() {
  if (std::getenv("COUNT") != nullptr) kj_emulator_start_counting();
  constexpr int count = 1 << 20, side = 192;
  float *a = zeros(count), *b = zeros(count), *c = zeros(count);
  const auto small_launch_us = [&] { return 1e6 * median_s([&] { add<<<1, 32>>>(a, b, c, 32); }); };
  const dim3 tiles(side / tile, side / tile);
  std::printf("elementwise: %.1f M threads/s\n",
              1e-6 * count / median_s([&] { add<<<count / threads, threads>>>(a, b, c, count); }));
  std::printf("tiled product: %.1f M multiply-adds/s\n",
              1e-6 * side * side * side /
                  median_s([&] { multiply<<<tiles, dim3(tile, tile)>>>(a, b, c, side); }));
  std::printf("tree reduction: %.2f M elements/s\n",
              1e-6 * 512 * threads / median_s([&] { reduce<<<512, threads>>>(a, c); }));
  std::printf("a small launch with 12 MiB allocated: %.0f us\n", small_launch_us());
  for (int i = 0; i < 253; ++i) zeros(count);
  std::printf("with 1 GiB: %.0f us\n", small_launch_us());
  return cudaDeviceSynchronize();
}
