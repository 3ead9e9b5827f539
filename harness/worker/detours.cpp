// Each detour is 16 bytes that load its number and jump to common code. That saves the argument
// registers, calls kj_take_detour, restores them, and jumps to the function that it returned. The
// stack is then as the caller left it, so stack arguments, results and exceptions pass untouched.
#include "worker/detours.hpp"

#include <array>
#include <cstddef>

#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .balign 16
kj_detours:
  .set kj_number, 0
  .rept 2048
  endbr64
  movl $kj_number, %r11d
  jmp 1f
  .balign 16
  .set kj_number, kj_number + 1
  .endr
1:
  .irp r, rdi, rsi, rdx, rcx, r8, r9, rax
  pushq %\r
  .endr
  subq $128, %rsp
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\i, 16 * \i(%rsp)
  .endr
  movl %r11d, %edx
  call kj_take_detour
  movq %rax, %r11
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16 * \i(%rsp), %xmm\i
  .endr
  addq $128, %rsp
  .irp r, rax, r9, r8, rcx, rdx, rsi, rdi
  popq %\r
  .endr
  jmp *%r11
  .popsection
)");
#elif defined(__aarch64__)
asm(R"(
  .pushsection .text
  .balign 16
kj_detours:
  .set kj_number, 0
  .rept 2048
  hint 34
  mov w17, kj_number
  b 1f
  .balign 16
  .set kj_number, kj_number + 1
  .endr
1:
  sub sp, sp, 208
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  str q\i, [sp, 16 * \i]
  str x\i, [sp, 128 + 8 * \i]
  .endr
  stp x8, x30, [sp, 192]
  mov w2, w17
  bl kj_take_detour
  mov x16, x0
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
  ldr q\i, [sp, 16 * \i]
  ldr x\i, [sp, 128 + 8 * \i]
  .endr
  ldp x8, x30, [sp, 192]
  add sp, sp, 208
  br x16
  .popsection
)");
#else
#define KJ_HAS_NO_DETOURS
#endif

extern "C" [[gnu::visibility("hidden")]] std::byte kj_detours[];

namespace kj {
namespace {

constexpr std::size_t detour_bytes = 16;

struct Detour {
  void* function = nullptr;
  CallObserver observer;
};

// Never destroyed, since a solution's static destructors may still call.
auto& detours = *new std::array<Detour, 2048>;

}  // namespace

void* make_detour([[maybe_unused]] void* function, [[maybe_unused]] CallObserver observer) {
#ifndef KJ_HAS_NO_DETOURS
  if (static std::size_t made = 0; made < detours.size()) {
    detours[made] = {function, std::move(observer)};
    return kj_detours + detour_bytes * made++;
  }
#endif
  return nullptr;
}

}  // namespace kj

extern "C" [[gnu::used, gnu::visibility("hidden")]] void* kj_take_detour(void* first, void* second,
                                                                         unsigned number) noexcept {
  const kj::Detour& detour = kj::detours[number];
  detour.observer(first, second);
  return detour.function;
}
