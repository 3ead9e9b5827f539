// nvcc's two passes: only device code sees __CUDA_ARCH__.
#ifndef __CUDA_ARCH__
#include <numeric>
#endif

#include <nv/target>

#include "checks.cuh"

namespace {

#if __CUDA_ARCH__ >= 800
constexpr int stages = 3;
#else
constexpr int stages = 1;
#endif

#ifdef __CUDA_ARCH__
#define EITHER_SIDE __host__ __device__
__device__ int one_for_each_side() { return 1; }
#else
#define EITHER_SIDE
int one_for_each_side() { return 2; }
int only_on_host() { return std::gcd(12, 18); }
#endif

template <class T>
struct Sides {
  T offset;
  EITHER_SIDE explicit Sides(T start) : offset{start} {}
  EITHER_SIDE T which() const {
#ifdef __CUDA_ARCH__
    return offset + __CUDA_ARCH__;
#else
    return offset + only_on_host();
#endif
  }
};

__host__ __device__ int by_target() {
  NV_DISPATCH_TARGET(NV_PROVIDES_SM_90, (return 90;), NV_IS_DEVICE, (return 80;), NV_IS_HOST,
                     (return 0;));
}

template <class Function>
__global__ void tell_sides(int* out, Function function) {
  out[0] = Sides<int>(1).which();
  out[1] = one_for_each_side();
  out[2] = stages;
  out[3] = by_target();
  out[4] = function();
}

}  // namespace

PROGRAM(each_side_takes_its_own_branch) {
  DeviceArray<int> out(5);
  tell_sides<<<1, 1>>>(out.data(), [] __device__ {
#ifdef __CUDA_ARCH__
    return 7;
#else
    return -1;
#endif
  });
#ifdef __CUDA_ARCH__
  CHECK(false);
#endif
  CHECK(out.read() == std::vector<int>{801, 1, 3, 80, 7});
  CHECK(Sides<int>(1).which() == 7 && one_for_each_side() == 2 && by_target() == 0);
}
