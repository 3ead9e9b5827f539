// Device functions, against values worked out from NVIDIA's definitions. A failed assert is a
// fault.
#undef NDEBUG
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cassert>
#include <climits>

#include "checks.cuh"

__global__ void shuffles() {
  const int lane = threadIdx.x % 32;
  assert(__shfl_sync(all_lanes, lane, 37) == 5);
  assert(__shfl_sync(all_lanes, lane * 0.5, 3, 8) == (lane / 8 * 8 + 3) * 0.5);
  assert(__shfl_up_sync(all_lanes, lane, 3, 16) == (lane % 16 < 3 ? lane : lane - 3));
  assert(__shfl_down_sync(all_lanes, 1LL << lane << 20, 2, 4) ==
         1LL << (lane % 4 < 2 ? lane + 2 : lane) << 20);
  assert(__shfl_xor_sync(all_lanes, lane, 5) == (lane ^ 5));
  assert(__shfl_xor_sync(all_lanes, lane, 16, 16) == lane % 16);
  assert(__half2float(__shfl_xor_sync(all_lanes, __int2half_rn(lane), 1)) == (lane ^ 1));
  const unsigned half_warp = lane < 16 ? 0xffffU : 0xffff0000U;
  assert(__shfl_sync(half_warp, lane, lane | 15) == (lane | 15));
}

PROGRAM(warp_shuffles) { shuffles<<<2, 64>>>(); }

__global__ void votes() {
  const int lane = threadIdx.x % 32;
  const unsigned present = threadIdx.x < 32 ? all_lanes : 0xffU;
  assert(__activemask() == present);
  assert(__ballot_sync(all_lanes, lane % 2) == (0xaaaaaaaaU & present));
  assert(__any_sync(present, lane == 7) && !__any_sync(present, lane == 32));
  assert(__all_sync(present, lane < 32) && !__all_sync(present, lane != 7));
  assert(__uni_sync(present, 0) && !__uni_sync(present, lane));
  assert(__match_any_sync(present, lane / 4) == 0xfU << lane / 4 * 4);
  int same = 0;
  assert(__match_all_sync(present, 1.5F, &same) == present && same);
  assert(__match_all_sync(present, lane, &same) == 0 && !same);
  if (lane >= 8) return;
  assert(__reduce_add_sync(0xff, lane) == 28 && __reduce_min_sync(0xff, lane - 3) == -3);
  assert(__reduce_max_sync(0xff, lane - 3U) == UINT_MAX &&
         __reduce_or_sync(0xff, 1U << lane) == 0xff);
  assert(__reduce_and_sync(0xff, lane | 8U) == 8 && __reduce_xor_sync(0xff, lane + 1U) == 8);
}

PROGRAM(warp_votes_and_reductions_with_a_partial_warp) { votes<<<1, 40>>>(); }

__global__ void rotate_in_warp() {
  __shared__ char slots[64];
  slots[threadIdx.x] = threadIdx.x;
  __syncwarp();
  assert(slots[threadIdx.x ^ 31] == static_cast<char>(threadIdx.x ^ 31));
}

PROGRAM(syncwarp_orders_shared_memory_within_a_warp) { rotate_in_warp<<<2, 64>>>(); }

struct Totals {
  int sum = 0, least = 0, left = 0;
  unsigned wrapped_up = 0, wrapped_down = 0, bits = 0;
  unsigned long long most = 0;
  long long kept = -1, set = 0, flipped = 0;
  float real = 0;
  double wide = 0;
  __half2 pair = __floats2half2_rn(0, 0);
};

__global__ void accumulate(Totals* totals) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&totals->sum, i);
  atomicMin(&totals->least, 5 - i);
  atomicSub(&totals->left, 2);
  atomicInc(&totals->wrapped_up, 6);
  atomicDec(&totals->wrapped_down, 6);
  atomicOr(&totals->bits, 1U << i % 20);
  atomicMax(&totals->most, 1ULL << i % 50);
  atomicAnd(&totals->kept, ~(1LL << i % 40));
  atomicOr(&totals->set, 1LL << i % 40);
  atomicXor(&totals->flipped, 1LL << i % 40);
  atomicAdd(&totals->real, 0.5F);
  atomicAdd(&totals->wide, 0.25);
  atomicAdd(&totals->pair, __floats2half2_rn(1, -2));
}

PROGRAM(atomics) {
  DeviceArray<Totals> totals(1);
  accumulate<<<4, 25>>>(totals);
  const Totals got = totals.read()[0];
  CHECK(got.sum == 4950 && got.least == -94 && got.left == -200);
  CHECK(got.wrapped_up == 2 && got.wrapped_down == 5 && got.bits == 0xfffff &&
        got.most == 1ULL << 49);
  CHECK(got.set == (1LL << 40) - 1 && got.kept == ~got.set && got.flipped == (1 << 20) - 1);
  CHECK(got.real == 50 && got.wide == 25 && __low2float(got.pair) == 100 &&
        __high2float(got.pair) == -200);
}

__global__ void integers() {
  assert(__popc(0xf0f0) == 8 && __popcll(~0ULL) == 64 && __ffs(0) == 0 && __ffs(8) == 4);
  assert(__clz(0) == 32 && __clz(1) == 31 && __clzll(1) == 63 && __brev(1) == 0x80000000U);
  assert(__umulhi(1U << 31, 6) == 3 && __mulhi(INT_MIN, 6) == -3 && __umul64hi(1ULL << 63, 4) == 2);
  assert(__mul24(0x01ffffff, 3) == -3 && __sad(-2, 5, 1) == 8);
  assert(__byte_perm(0x33221100, 0x77665544, 0x0527) == 0x00552277);
  assert(__funnelshift_l(0x80000000U, 1, 33) == 3 && __funnelshift_rc(1, 7, 40) == 7);
  assert(__vmins4(0x7f80ff01, 0x00000000) == 0x0080ff00 &&
         __vminu2(0xffff0001, 0x00020003) == 0x00020001);
  assert(__vcmpeq4(0x01020304, 0x01000300) == 0xff00ff00 && __vadd4(0x01ff, 0x0101) == 0x0200);
  assert(min(-1, 2U) == 2U && max(-1L, 2L) == 2);
}

PROGRAM(integer_intrinsics) { integers<<<1, 1>>>(); }

__global__ void reals() {
  assert(min(NAN, 1.0F) == 1 && max(2.0, 1.0F) == 2 && abs(-1.5F) == 1.5F && isnan(sqrtf(-1)));
  assert(rsqrtf(4) == 0.5F && rsqrt(0.25) == 2 && __frcp_rn(4) == 0.25F && __saturatef(NAN) == 0);
  assert(sinpi(1.0) == 0 && cospif(3) == -1 && sinpi(-0.5) == -1 &&
         fabs(sinpi(7 / 6.0) + 0.5) < 1e-15);
  assert(fabsf(__expf(__logf(3)) - 3) < 1e-5F && isnan(__powf(-2, 2)) &&
         __fdividef(0x1p127F, 0x1p127F) == 0);
  assert(__float2int_rn(2.5F) == 2 && __float2int_rd(-0.5F) == -1 &&
         __float2int_rz(1e20F) == INT_MAX);
  assert(__float2uint_ru(-3.0F) == 0 && __float2int_rn(NAN) == 0);
  assert(__float_as_uint(1) == 0x3f800000 && __hiloint2double(0x40000000, 0) == 2);
  const float near_one = 1 + 0x1p-13F;
  assert(__fmaf_rn(near_one, near_one, -1) == 0x1p-12F + 0x1p-26F &&
         __fmul_rn(near_one, near_one) - 1 == 0x1p-12F);
}

PROGRAM(floating_point_intrinsics) { reals<<<1, 1>>>(); }

__global__ void short_floats() {
  const __half three = __float2half(3);
  assert(__half_as_ushort(__hfma(three, three, __float2half(1))) == 0x4900);
  assert(hsqrt(three * three) == three && __hisnan(hlog(-three)));
  const __nv_bfloat162 pair =
      __hmin2(__floats2bfloat162_rn(257, -1), __floats2bfloat162_rn(300, NAN));
  assert(__low2float(pair) == 256 && __high2float(h2exp2(pair)) == 0.5F);
}

PROGRAM(half_and_bfloat16) { short_floats<<<1, 1>>>(); }
