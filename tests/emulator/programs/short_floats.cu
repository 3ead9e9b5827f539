// The functions of half and bfloat16 that the toolkit has for devices only.
#include <cuda_bf16.h>

#include "on_device.cuh"

template <class T>
static __device__ float real(T value) {
  return value;
}

ON_DEVICE(short_floats_round_to_and_from_integers, 1) {
  EXPECT(__half2int_rn(2.5) == 2 && __half2int_rd(-2.5) == -3 && __half2ll_ru(2.25) == 3);
  EXPECT(__half2short_rn(65504) == 32767 && __half2uint_rd(-1) == 0 && __half2ushort_ru(NAN) == 0);
  EXPECT(__bfloat162int_rn(1e20) == INT_MAX && __bfloat162ull_rd(NAN) == 1ULL << 63);
  EXPECT(real(__int2bfloat16_rz(-259)) == -258 && real(__short2bfloat16_rd(-257)) == -258);
  EXPECT(real(__ull2bfloat16_ru((1ULL << 60) + 1)) == 0x1.02p60F);
}

ON_DEVICE(short_floats_fuse_their_products, 1) {
  using Brain = __nv_bfloat16;
  // 17 * 17 lies halfway between two bfloat16 numbers, and the last term breaks the tie.
  EXPECT(real(__hfma(Brain(17), Brain(17), Brain(1e-30))) == 290);
  EXPECT(real(__hfma(Brain(17), Brain(17), Brain(0))) == 288);
  const half2 a(2, -3), b(4, 5), c(0.5, 1);
  EXPECT(__hbeq2(__hfma2_sat(a, b, c), half2(1, 0)) &&
         __hbeq2(__hfma2_relu(a, b, c), half2(8.5, 0)));
  EXPECT(__hisnan(__hfma_relu(half(NAN), a.x, a.x)) && real(__hfma_sat(half(NAN), a.x, a.x)) == 0);
  EXPECT(__hbeq2(__hcmadd(a, b, c), half2(23.5, -1)));
  EXPECT(real(hexp10(a.x)) == 100 && real(h2log10(half2(1, 1000)).y) == 3 &&
         real(htanh(Brain(20))) == 1);
}

ON_DEVICE(short_floats_move_between_threads, 32) {
  auto* pairs = reinterpret_cast<__nv_bfloat162*>(words);
  __stcs(pairs + threadIdx.x, __floats2bfloat162_rn(threadIdx.x, 1));
  const __nv_bfloat162 other = __shfl_xor_sync(all_lanes, __ldcg(pairs + threadIdx.x), 1);
  EXPECT(real(other.x) == (threadIdx.x ^ 1) && real(other.y) == 1);
  const float before = atomicAdd(pairs + 32, __floats2bfloat162_rn(1, 2)).y;
  atomicAdd(reinterpret_cast<half*>(words + 33) + 1, 0.5);
  EXPECT(__syncthreads_count(before == 62) == 1);
  EXPECT(real(pairs[32].x) == 32 && real(pairs[32].y) == 64 && words[33] == 0x4c000000);
}

CRASHING_ON_DEVICE(a_misaligned_half2, 1, "misaligned") {
  auto* halves = reinterpret_cast<half*>(words);
  *reinterpret_cast<half2*>(halves + 1) = half2(1, 2);
}
