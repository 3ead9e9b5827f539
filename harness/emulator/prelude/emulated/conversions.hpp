// A GPU saturates when it converts a float to an integer, as arm64 does; x86-64 does not.
//
// Conversions may be implicit, so no rewrite can find them. Instead -fsanitize=float-cast-overflow
// calls a handler just ahead of each one that is out of range, which notes the GPU's result, and
// assembler macros follow each conversion instruction with a call that puts that result in place.
#pragma once

#include <cstdint>

#include "bridge.hpp"
#include "math.hpp"

#ifdef __x86_64__

namespace kj::emulator {

struct Correction {
  const void* thread;  ///< The host thread that is about to convert; null if none is.
  std::uint64_t found, wanted;
};

/// As g++ describes a type to the handler.
struct CheckedType {
  std::uint16_t kind;
  std::uint16_t width;  ///< A float's bits; twice the log2 of an integer's, plus 1 if signed.
};
struct CheckedConversion {
  const char* file;
  std::uint32_t line, column;
  const CheckedType *from, *to;
};

/// What x86-64's instruction gives.
template <class Integer>
Integer truncated(double x) {
  constexpr Integer lowest = std::numeric_limits<Integer>::min();
  return std::fabs(x) < -static_cast<double>(lowest) ? static_cast<Integer>(x) : lowest;
}

/// A GPU converts to a narrow type by way of 32 bits. g++ converts to `unsigned` by way of 64, and
/// to a 64-bit unsigned type by taking off the top bit and putting it back.
template <class Real>
Correction correction_for(Real x, const CheckedType& to) {
  const void* thread = __builtin_thread_pointer();
  const bool is_signed = to.width % 2 == 1;
  const int bits = 1 << to.width / 2;
  const std::uint64_t narrow = truncated<std::int32_t>(x);
  const std::uint64_t wide = truncated<std::int64_t>(x);
  constexpr std::uint64_t top = 1ULL << 63;
  if (bits < 64 && is_signed) return {thread, narrow, 0ULL + saturated<std::int32_t>(x)};
  if (bits < 64) return {thread, bits == 32 ? wide : narrow, saturated<std::uint32_t>(x)};
  if (is_signed) return {thread, wide, 0ULL + saturated<std::int64_t>(x)};
  return {thread, wide, saturated<std::uint64_t>(x) ^ (x >= 0x1p63 ? top : 0)};
}

}  // namespace kj::emulator

extern "C" {

[[gnu::used, gnu::visibility("hidden")]] inline kj::emulator::Correction kj_correction{};

[[gnu::used, gnu::visibility("hidden"), gnu::flatten, gnu::no_sanitize_coverage,
  gnu::no_sanitize("thread", "address", "undefined", "float-cast-overflow")]] inline void
__ubsan_handle_float_cast_overflow(void* data, void* value) {
  using namespace kj::emulator;
  const auto& conversion = *static_cast<const CheckedConversion*>(data);
  if (!is_on_device() || conversion.from->width > 64 || conversion.to->width / 2 > 6) return;
  const auto bits = reinterpret_cast<std::uint64_t>(value);
  kj_correction = conversion.from->width == 32
                      ? correction_for(__builtin_bit_cast(float, static_cast<std::uint32_t>(bits)),
                                       *conversion.to)
                      : correction_for(__builtin_bit_cast(double, bits), *conversion.to);
}
}

// g++ does not know of the call, so it keeps every register, the flags and the red zone. The
// result is compared with the one expected, in case g++ dropped the conversion that was checked.
asm(R"(
  .macro kj_conversion name, suffix
    .macro \name\suffix from, to
      \name \from, \to
      lea -136(%rsp), %rsp
      mov \to, (%rsp)
      call kj_correct_\suffix
      mov (%rsp), \to
      lea 136(%rsp), %rsp
    .endm
  .endm
  .irp name, cvttss2si, cvttsd2si, vcvttss2si, vcvttsd2si
    kj_conversion \name, l
    kj_conversion \name, q
  .endr

  .macro kj_corrector name, register
    .pushsection .text.\name, "axG", @progbits, \name, comdat
    .weak \name
    .hidden \name
  \name:
    push %rcx
    mov kj_correction(%rip), %rcx
    jrcxz 2f
    pushfq
    cmp %fs:0, %rcx
    jne 1f
    movq $0, kj_correction(%rip)
    mov kj_correction+8(%rip), %rcx
    cmp \register, 24(%rsp)
    jne 1f
    mov kj_correction+16(%rip), %rcx
    mov %rcx, 24(%rsp)
  1:
    popfq
  2:
    pop %rcx
    ret
    .popsection
  .endm
  kj_corrector kj_correct_l, %ecx
  kj_corrector kj_correct_q, %rcx
)");

#endif
