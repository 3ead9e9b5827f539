// Inline PTX: its syntax, and the instructions that touch neither memory nor other lanes.
#include <cuda_fp8.h>

#include <cmath>
#include <cstdint>
#include <cstring>

#include "on_device.cuh"

using Wide = unsigned long long;

// Runs one statement on operands %1, %2 and %3, and checks %0.
#define EXPECT_PTX(Type, constraint, text, a, b, c, expected)             \
  {                                                                       \
    Type result;                                                          \
    asm(text                                                              \
        : "=" constraint(result)                                          \
        : constraint(Type(a)), constraint(Type(b)), constraint(Type(c))); \
    EXPECT(result == Type(expected));                                     \
  }
#define EXPECT_32(...) EXPECT_PTX(unsigned, "r", __VA_ARGS__)
#define EXPECT_64(...) EXPECT_PTX(Wide, "l", __VA_ARGS__)
#define EXPECT_FLOAT(...) EXPECT_PTX(float, "f", __VA_ARGS__)
#define EXPECT_DOUBLE(...) EXPECT_PTX(double, "d", __VA_ARGS__)

ON_DEVICE(ptx_blocks_labels_and_predicates, 1) {
  EXPECT_32(
      "{ .reg .pred p; .reg .u32 t<2>; // A comment; with a semicolon\n"
      "  mov.u32 t0, 0; mov.u32 t1, %1;\n"
      "AGAIN: add.u32 t0, t0, t1; sub.u32 t1, t1, 1; /* ; */ setp.ne.u32 p, t1, 0; @p bra AGAIN;\n"
      "  { .reg .u32 t0; mov.u32 t0, 7; } mov.u32 %0, t0; }",
      10, 0, 0, 55)
  EXPECT_32(
      "{.reg .pred %%p, q; setp.lt.s32 %%p|q, %1, %2; @!q mov.u32 %0, 1; @!%%p mov.u32 %0, 2;}", -1,
      1, 0, 1)
  EXPECT_32("{.reg .pred p; setp.lt.u32 p, %1, %2; selp.u32 %0, 010, -0x2, p;}", -1, 1, 0, -2)
  EXPECT_32("{.reg .b16 a, b; mov.b32 {a, b}, %1; mov.b32 %0, {b, a};}", 0x12345678, 0, 0,
            0x56781234)
  EXPECT_64("{.reg .b32 a; mov.b64 {_, a}, %1; cvt.s64.s32 %0, a;}", 0xfffffffe00000001, 0, 0, -2)
  int kept = 5;
  asm("{.reg .pred p; setp.eq.s32 p, %0, 4; @p mov.s32 %0, 0; add.s32 %0, %0, %1;}"
      : "+r"(kept)
      : "n"(-7));
  asm volatile("" : "+r"(kept));
  EXPECT(kept == -2);
}

ON_DEVICE(ptx_integer_arithmetic, 2) {
  EXPECT_32("add.sat.s32 %0, %1, %2;", INT32_MAX, 5, 0, INT32_MAX)
  EXPECT_32("mul.hi.s32 %0, %1, %2;", -2, 1 << 30, 0, -1)
  EXPECT_32("mad.hi.u32 %0, %1, %2, %3;", -2, 1 << 30, 5, (1 << 30) + 4)
  EXPECT_64("mul.hi.u64 %0, %1, %2;", -1, -1, 0, -2)
  EXPECT_64("{.reg .s32 a; mov.s32 a, -3; mad.wide.s32 %0, a, 0x7fffffff, %1;}", 1, 0, 0,
            -6442450940)
  EXPECT_32("mul24.lo.s32 %0, %1, %2;", 0x1ffffff, 3, 0, -3)
  EXPECT_32("div.s32 %0, %1, %2;", -7, 2, 0, -3)
  EXPECT_32("rem.u32 %0, %1, %2;", -7, 10, 0, 9)
  EXPECT_32("min.s32 %0, %1, %2;", -7, 2, 0, -7)
  EXPECT_32("sad.s32 %0, %1, %2, %3;", -7, 2, 1, 10)
  EXPECT_32("dp4a.s32.u32 %0, %1, %2, %3;", 0xff020304, 0xff010101, 1000, 754)
  EXPECT_32("dp2a.hi.s32.s32 %0, %1, %2, %3;", 0xffff0100, 0x02030000, 0, 766)
  EXPECT_32("sub.cc.u32 %0, %1, %2; subc.u32 %0, 9, 3;", 1, 2, 0, 5)
  unsigned low = ~0U, high = 1;
  asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(low) : "r"(threadIdx.x));
  __syncthreads();
  asm volatile("addc.u32 %0, %0, 0;" : "+r"(high));
  EXPECT(low == threadIdx.x - 1 && high == threadIdx.x + 1);
}

ON_DEVICE(ptx_bits, 1){
    EXPECT_32("lop3.b32 %0, %1, %2, %3, 0xea;", 0x1234, 0x0f0f, 0x6400, (0x1234 & 0x0f0f) | 0x6400)
        EXPECT_32("prmt.b32 %0, %1, %2, %3;", 0x83828180, 0x07060504, 0xc971,
                  0x00ff0781) EXPECT_32("shl.b32 %0, %1, %2;", 1, 32, 0,
                                        0) EXPECT_32("shr.s32 %0, %1, %2;", -8, 200, 0, -1)
            EXPECT_32("shr.b32 %0, %1, %2;", -8, 28, 0,
                      15) EXPECT_32("shf.l.wrap.b32 %0, %1, %2, %3;", 0xab000000, 0x12, 40, 0x12ab)
                EXPECT_32("shf.r.clamp.b32 %0, %1, %2, %3;", 0xab000000, 0x12, 40,
                          0x12) EXPECT_32("bfe.u32 %0, %1, %2, %3;", 0xabcd, 4, 8, 0xbc)
                    EXPECT_32("bfe.s32 %0, %1, %2, %3;", 0xabcd, 4, 8, 0xffffffbc)
                        EXPECT_32("bfe.s32 %0, %1, %2, %3;", 0x80000000, 28, 8,
                                  -8) EXPECT_32("bfi.b32 %0, %1, %2, %3, 8;", 0x1ff, 0x10001, 4,
                                                0x10ff1) EXPECT_32("bfind.s32 %0, %1;", -9, 0, 0, 3)
                            EXPECT_32("bfind.shiftamt.u32 %0, %1;", 0, 0, 0,
                                      -1) EXPECT_32("fns.b32 %0, %1, %2, %3;", 0xaaaaaaaa, 2, -1, 1)
                                EXPECT_32("fns.b32 %0, %1, %2, %3;", 0xaaaaaaaa, 3, 2,
                                          5) EXPECT_32("brev.b32 %0, %1;", 6, 0, 0, 0x60000000)
                                    EXPECT_32("clz.b32 %0, %1;", 6, 0, 0,
                                              29) EXPECT_32("popc.b32 %0, %1;", -2, 0, 0, 31)
                                        EXPECT_32("bmsk.clamp.b32 %0, %1, %2;", 1, 2, 0, 6)
                                            EXPECT_32("szext.wrap.s32 %0, %1, %2;", 0x1c, 4, 0, -4)}

ON_DEVICE(ptx_floating_point, 1){
    EXPECT_FLOAT("add.rp.f32 %0, %1, %2;", 1, 1e-30, 0,
                 1 + 0x1p-23) EXPECT_FLOAT("sub.rz.f32 %0, %1, %2;", 1, 1e-30, 0, 1 - 0x1p-24)
        EXPECT_FLOAT("fma.rn.f32 %0, %1, %2, %3;", 4097, 4097, 1e-30, 4097.0 * 4097 + 1)
            EXPECT_FLOAT("mul.ftz.f32 %0, %1, %2;", 0x1p-100, 0x1p-30, 0,
                         0) EXPECT_FLOAT("mul.f32 %0, %1, %2;", 0x1p-100, 0x1p-30, 0, 0x1p-130)
                EXPECT_FLOAT("fma.rn.sat.f32 %0, %1, 0f40000000, -2.5e-1;", 0.5, 0, 0,
                             0.75) EXPECT_FLOAT("add.sat.f32 %0, %1, %2;", NAN, 1, 0, 0)
                    EXPECT_FLOAT("max.f32 %0, %1, %2;", NAN, -1, 0,
                                 -1) EXPECT_FLOAT("ex2.approx.ftz.f32 %0, %1;", -3, 0, 0, 0.125)
                        EXPECT_FLOAT("rsqrt.approx.f32 %0, %1;", 16, 0, 0,
                                     0.25) EXPECT_FLOAT("copysign.f32 %0, %1, %2;", -1, 3, 0, -3)
                            EXPECT_FLOAT("set.ltu.f32.f32 %0, %1, %2;", NAN, 3, 0,
                                         1) EXPECT_FLOAT("set.ne.f32.f32 %0, %1, %2;", NAN, 3, 0, 0)
                                EXPECT_FLOAT("slct.f32.f32 %0, %1, %2, %3;", 1, 2, -0.5, 2)
                                    EXPECT_DOUBLE("div.rp.f64 %0, %1, %2;", 1, 3, 0,
                                                  0x1.5555555555556p-2)
                                        EXPECT_DOUBLE("fma.rm.f64 %0, %1, %2, 0d3FF0000000000000;",
                                                      1e-200, -1e-200, 0, 1 - 0x1p-53)
                                            EXPECT_32("sub.f32 %0, %1, %1;", 0x3f800000, 0, 0, 0)
                                                EXPECT_32("min.f32 %0, %1, %2;", 0, 0x80000000, 0,
                                                          0x80000000)
                                                    EXPECT_32("max.NaN.f32 %0, %1, %2;", 0x7fc00000,
                                                              0, 0, 0x7fffffff)
    // {1, -2} * {3, 3} + {0.5, 0.5}
    EXPECT_32("fma.rn.f16x2 %0, %1, %2, %3;", 0xc0003c00, 0x42004200, 0x38003800, 0xc5804300)
        EXPECT_32("fma.rn.relu.bf16x2 %0, %1, %2, %3;", 0xc0003f80, 0x40404040, 0x3f003f00, 0x4060)
            EXPECT_32("set.gt.u32.f16x2 %0, %1, %2;", 0xc0003c00, 0, 0, 0xffff)}

ON_DEVICE(ptx_conversions, 1) {
  const unsigned minus_2_5 = 0xc0200000, huge = 0x7f000000, nan = 0x7fc00000;
  EXPECT_32("cvt.rni.s32.f32 %0, %1;", minus_2_5, 0, 0, -2)
  EXPECT_32("cvt.rmi.s32.f32 %0, %1;", minus_2_5, 0, 0, -3)
  EXPECT_32("cvt.rzi.u32.f32 %0, %1;", minus_2_5, 0, 0, 0)
  EXPECT_32("cvt.rni.sat.s8.f32 %0, %1;", huge, 0, 0, 127)
  EXPECT_32("cvt.rzi.s32.f32 %0, %1;", nan, 0, 0, 0)
  EXPECT_32("cvt.sat.u8.s32 %0, %1;", 300, 0, 0, 255)
  EXPECT_32("cvt.s32.s8 %0, %1;", 0x180, 0, 0, -128)
  EXPECT_32("cvt.rp.f32.u32 %0, %1;", (1 << 24) + 1, 0, 0, 0x4b800001)
  EXPECT_32("cvt.rna.tf32.f32 %0, %1;", 0x3f801000, 0, 0, 0x3f802000)
  EXPECT_32("cvt.rn.bf16x2.f32 %0, %1, %2;", 0x3f808000, 0x40018000, 0, 0x3f804002)
  EXPECT_32("cvt.rn.relu.f16x2.f32 %0, %1, %2;", huge, minus_2_5, 0, 0x7c000000)
  EXPECT_32("cvt.pack.sat.s8.s32.b32 %0, %1, %2, %3;", -300, 5, 0xaabbccdd, 0xccdd8005)
  EXPECT_FLOAT("cvt.rpi.f32.f32 %0, %1;", 2.25, 0, 0, 3)
}

// The toolkit's conversions for hosts share no code with the interpreter.
ON_DEVICE(ptx_rounds_as_the_toolkit_does, 64) {
  for (unsigned i = threadIdx.x; i < 1 << 14; i += 64) {
    const float x =
        __uint_as_float(i << 18 | (i * 2654435761U >> 14 & (i % 3 == 0 ? 0x39000 : ~0U)));
    if (isnan(x)) continue;
    unsigned short bits = 0;
#define EXPECT_ROUNDED(opcode, expected)        \
  asm(opcode " %0, %1;" : "=h"(bits) : "f"(x)); \
  EXPECT(bits == (expected))
    EXPECT_ROUNDED("cvt.rn.f16.f32", __half_as_ushort(__float2half_rn(x)));
    EXPECT_ROUNDED("cvt.rz.f16.f32", __half_as_ushort(__float2half_rz(x)));
    EXPECT_ROUNDED("cvt.rm.f16.f32", __half_as_ushort(__float2half_rd(x)));
    EXPECT_ROUNDED("cvt.rp.f16.f32", __half_as_ushort(__float2half_ru(x)));
    EXPECT_ROUNDED("cvt.rn.bf16.f32", __bfloat16_as_ushort(__float2bfloat16_rn(x)));
    EXPECT_ROUNDED("cvt.rz.bf16.f32", __bfloat16_as_ushort(__float2bfloat16_rz(x)));
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(1.F), "f"(x));
    EXPECT(bits == __nv_cvt_float2_to_fp8x2({x, 1}, __NV_SATFINITE, __NV_E5M2));
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(bits) : "f"(1.F), "f"(x));
    EXPECT(bits == __nv_cvt_float2_to_fp8x2({x, 1}, __NV_SATFINITE, __NV_E4M3));
    unsigned pair = 0;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(bits));
    EXPECT(pair == (0x3c000000U | __nv_cvt_fp8_to_halfraw(bits & 0xff, __NV_E4M3).x));
  }
}

ON_DEVICE(ptx_special_registers, dim3(8, 6)) {
  const unsigned number = threadIdx.y * 8 + threadIdx.x;
  unsigned lane = 0;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  EXPECT(lane == number % 32);
  EXPECT_32("mov.u32 %0, %%warpid;", 0, 0, 0, number / 32)
  EXPECT_32("mov.u32 %0, %%tid.y;", 0, 0, 0, threadIdx.y)
  EXPECT_32("mov.u32 %0, %%lanemask_le;", 0, 0, 0, (2ULL << lane) - 1)
  EXPECT_32("mov.u32 %0, %%lanemask_gt;", 0, 0, 0, ~((2ULL << lane) - 1))
}

static __global__ void maybe_unknown(bool reaches) {
  asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; @p pmevent 1;}" ::"r"(unsigned{reaches}));
}

PROGRAM(ptx_that_is_not_reached_refuses_nothing) { maybe_unknown<<<1, 1>>>(false); }
SKIPPED_PROGRAM(an_unknown_ptx_instruction, "the PTX instruction pmevent") {
  maybe_unknown<<<1, 1>>>(true);
}

SKIPPED_ON_DEVICE(an_unknown_ptx_modifier, 1, "the PTX instruction prmt.b32.rc8"){
    EXPECT_32("prmt.b32.rc8 %0, %1, %2, %3;", 1, 2, 0, 0x01010101)}

SKIPPED_ON_DEVICE(an_unknown_special_register, 1, "mov.u32 with the operand %pm0") {
  EXPECT_32("mov.u32 %0, %%pm0;", 0, 0, 0, 0)
}

static __global__ void leave_early(int* count) {
  if (threadIdx.x % 4 != 0) asm volatile("exit;");
  __syncthreads();
  atomicAdd(count, 1);
}

PROGRAM(ptx_exit) {
  DeviceArray<int> count(1);
  leave_early<<<500, 64>>>(count);
  CHECK(count.read()[0] == 500 * 16);
}

CRASHING_ON_DEVICE(ptx_trap, 1, "trap") { asm volatile("trap;"); }
