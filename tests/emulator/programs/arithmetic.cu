// Where C++ leaves a result undefined and a GPU does not, and the rarer device functions. The
// operands are arguments, so that the compiler cannot fold them.
#undef NDEBUG
#include <cassert>
#include <climits>
#include <cstdint>
#include <type_traits>

#include "checks.cuh"

template <class Real>
__global__ void convert(Real one, Real nan) {
  const Real big = one * Real(3e9), huge = one * Real(1e30);
  const int implicit = big;
  assert(implicit == INT_MAX && int(-big) == INT_MIN && int(one * Real(-2.5)) == -2);
  assert(unsigned(-one) == 0 && unsigned(2 * big) == UINT_MAX && unsigned(big) == 3000000000U);
  assert(long(huge) == LONG_MAX && long(-huge) == LONG_MIN && long(-3 * one) == -3);
  assert(std::uint64_t(huge) == ULONG_MAX && std::uint64_t(-5 * one) == 0);
  assert(std::uint64_t(one * Real(0x1.8p63)) == 3ULL << 62);
  // nvcc converts to 32 bits, and keeps the low ones.
  assert(std::uint8_t(-7 * one) == 0 && std::uint8_t(300 * one) == 44 && short(huge) == -1);
  assert(int(nan) == (sizeof(Real) == 4 ? 0 : INT_MIN) && long(nan) == LONG_MIN);
  int sum = 0;
  for (unsigned i = 0; i < blockDim.x; ++i) {
    sum += unsigned(-9 * one) + 1;
    __syncthreads();
  }
  assert(sum == 4);
}

PROGRAM(conversions_to_integers_saturate) {
  convert<<<1, 4>>>(1.0F, NAN);
  convert<<<1, 4>>>(1.0, double{NAN});
}

struct Bits {
  unsigned low : 4;
  __device__ Bits operator<<(int count) const { return {(low + count) & 15U}; }
};

template <int... counts>
__device__ int fold() {
  return (1 << ... << counts);
}

constexpr unsigned low_bits(int count) { return (1U << count) - 1; }

__global__ void shift(int width, int minus_eight) {
  assert((1U << width) - 1 == all_lanes && low_bits(width) == all_lanes && 1U << (width - 1) != 0);
  assert(all_lanes >> width == 0 && minus_eight >> (width + 1) == -1 && 8 >> width == 0);
  assert(1ULL << width == 0x100000000 && ~0ULL >> 2 * width == 0 && 1 << minus_eight == 0);
  assert(threadIdx.x < 1U >> (width - 32) && minus_eight >> (width - 30) == -2);
  unsigned left = 5, right = 5;
  left <<= width;
  right >>= width + 1;
  assert(left == 0 && right == 0);
  Bits bits{3};
  assert((bits << width / 8).low == 7 && bits.low << width == 0 && (fold<1, 2>()) == 8);
  bits.low <<= width / 32;
  std::common_type_t<std::remove_const_t<const int>> nested = bits.low;
  constexpr int four = 4;
  static_assert(std::integral_constant<int, (1 << four >> four / 2)>::value == 4);
  assert(nested == 6);
}

PROGRAM(shifts_clamp_their_counts) { shift<<<1, 1>>>(32, -8); }

__global__ void shift_in_doubt(unsigned* x, unsigned count) {
  x[0] = x[1] < count && x[2] < all_lanes >> count;
}

SKIPPED_PROGRAM(a_wide_shift_that_looks_like_a_template_is_named, "this shift") {
  DeviceArray<unsigned> x(3);
  shift_in_doubt<<<1, 1>>>(x, 32);
}

__device__ bool near(double value, double expected) {
  return fabs(value - expected) <= 1e-14 * fabs(expected);
}

__global__ void rare_functions(float one) {
  const float tiny = 0x1p-30F, next = 1 + 0x1p-23F;
  assert(__fadd_ru(one, tiny) == next && __fadd_rd(one, tiny) == 1 && __fsub_rz(-one, tiny) == -1);
  assert(__fmul_ru(next, next) > __fmul_rd(next, next) && __fmaf_ru(one, tiny, one) == next);
  assert(__ddiv_ru(one, 3) == nextafter(__ddiv_rd(one, 3), 1.0) && __fsqrt_ru(next) == next);
  assert(__int2float_ru(16777217) == 16777218 && __ull2float_rz(~0ULL) == 0x1.fffffep63F);
  assert(__double2float_rd(-1 - 0x1p-40) == -next && one + tiny == 1);

  assert(near(erfinv(0.5), 0.47693627620446987) && near(erf(erfinv(-1e-30)), -1e-30));
  assert(near(erfinv(-0.999), -2.3267537655135246) && isinf(erfinvf(one)) && isnan(erfinv(2.0)));
  assert(near(erfcinv(1e-100), 15.065574702592645) && near(normcdfinv(0.975), 1.959963984540054));
  assert(near(erfcx(1.0), 0.427583576155807) && near(erfcx(1000.0), 5.641893014533876e-4));
  assert(near(cyl_bessel_i0(1.0), 1.2660658777520082) &&
         near(cyl_bessel_i1(-2.0), -1.590636854637329));
  const float parts[] = {2, 4, 5, 6};
  assert(norm3df(one, 2, 2) == 3 && rnorm4d(1, 1, 1, 1) == 0.5 && normf(4, parts) == 9);
  assert(near(norm3d(3e200, 4e200, 0), 5e200) && rhypotf(0, 4) == 0.25F);

  assert(__fns(0xaaaaaaaa, 3, 2) == 5 && __fns(0xaaaaaaaa, 2, -1) == 1 && __fns(2, 2, 0) == ~0U);
  assert(__dp4a(0x01ff0203, 0x04050607, 10) == 42 && __dp4a(0xffU, 2U, 1U) == 511);
  assert(__dp2a_hi(make_short2(-2, 300), make_char4(9, 9, 3, 1), 1) == 295);
  assert(__hadd(INT_MAX, INT_MAX) == INT_MAX && __rhadd(-3, 0) == -1 &&
         __urhadd(~0U, 0) == 1U << 31);
  assert(__vaddss4(0x7f80, 0x01ff) == 0x7f80 && __vsubus4(0x0105, 0x0203) == 2);
  assert(__vsadu4(0x0a01, 0x0104) == 12 && __vabs2(0xffff0002) == 0x10002);

  const long long start = clock64();
  while (clock() - start < 100000) {
  }
  assert(clock64() - start < 200000);
}

PROGRAM(directed_rounding_special_functions_and_integer_products) { rare_functions<<<1, 2>>>(1); }
