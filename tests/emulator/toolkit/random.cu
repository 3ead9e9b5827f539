// cuRAND's device functions, which are all in its headers.
#include <curand_kernel.h>

#include "../programs/checks.cuh"

__global__ void draw(curandState* states, unsigned* first, float* sums) {
  curandStatePhilox4_32_10_t philox;
  curand_init(0, 0, 0, &philox);
  first[threadIdx.x] = curand(&philox);
  curand_init(7, threadIdx.x, 0, &states[threadIdx.x]);
  for (int i = 0; i < 1000; ++i) {
    atomicAdd(&sums[0], curand_uniform(&states[threadIdx.x]));
    atomicAdd(&sums[1], powf(curand_normal(&philox), 2));
  }
}

PROGRAM(curand_in_a_kernel) {
  DeviceArray<curandState> states(4);
  DeviceArray<unsigned> first(4);
  DeviceArray<float> sums(2);
  draw<<<1, 4>>>(states, first, sums);
  CHECK(first.read()[0] == 0x6627e8d5);  // Philox4x32-10 of a zero counter and key.
  CHECK(fabs(sums.read()[0] - 2000) < 100 && fabs(sums.read()[1] - 4000) < 800);
}

CRASHING_PROGRAM(curand_with_too_few_states, "out of bounds") {
  DeviceArray<curandState> states(3);
  DeviceArray<unsigned> first(4);
  DeviceArray<float> sums(2);
  draw<<<1, 4>>>(states, first, sums);
}
