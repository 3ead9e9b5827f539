// The toolkit's header as a host compiler sees it, and the functions that it has for devices only.
#pragma once

#include <cuda_fp16.h>

// clang-format off
#include "emulated/begin_host_view.hpp"
#include_next <cuda_bf16.h>
#include "emulated/end_host_view.hpp"
// clang-format on

KJ_SHORT_FLOAT(__nv_bfloat16, __nv_bfloat162, bfloat16, "bf16")

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_TO_BFLOAT16_AS(name, Integer, opcode)                                    \
  inline __nv_bfloat16 name(Integer value) {                                        \
    return __ushort_as_bfloat16(kj::emulator::converted(opcode " %0, %0;", value)); \
  }
#define KJ_TO_BFLOAT16(name, Integer, type)                               \
  KJ_TO_BFLOAT16_AS(__##name##2bfloat16_rz, Integer, "cvt.rz.bf16." type) \
  KJ_TO_BFLOAT16_AS(__##name##2bfloat16_rd, Integer, "cvt.rm.bf16." type) \
  KJ_TO_BFLOAT16_AS(__##name##2bfloat16_ru, Integer, "cvt.rp.bf16." type)
// NOLINTEND(bugprone-macro-parentheses)
KJ_TO_BFLOAT16(short, short, "s16")
KJ_TO_BFLOAT16(ushort, unsigned short, "u16")
KJ_TO_BFLOAT16(int, int, "s32")
KJ_TO_BFLOAT16(uint, unsigned, "u32")
KJ_TO_BFLOAT16(ll, long long, "s64")
KJ_TO_BFLOAT16(ull, unsigned long long, "u64")
#undef KJ_TO_BFLOAT16
#undef KJ_TO_BFLOAT16_AS
