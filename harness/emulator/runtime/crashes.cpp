// Faults that arrive from outside the emulator's own checks: signals, assert and sanitizers.
#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cassert>
#include <csignal>
#include <string_view>

#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/memory.hpp"
#include "emulator/runtime/sanitizers.hpp"
#include "emulator/runtime/scheduler.hpp"
#include "emulator/runtime/windows.hpp"

namespace kj::emulator {
namespace {

std::array<struct sigaction, NSIG> earlier_actions;
// TSan may die of what a handler does, and would then deadlock on a report from its callback.
bool in_signal_handler = false;

void on_signal(int signal, siginfo_t* info, void* context) {
  const Range touched = Range::of(info->si_addr, 1);
  if (running != nullptr && signal == SIGSEGV && open_on_demand(touched.begin)) return;
  in_signal_handler = true;
  if (running != nullptr) {
    if (signal == SIGFPE) trap("integer division by zero");
    if (signal == SIGILL) trap("an illegal instruction");
    if (running->fiber->guard().holds(touched)) trap("the thread's stack overflowed");
    fail_access(touched, "an access");
  }
  const Allocation* allocation = signal == SIGSEGV ? allocation_near(touched.begin) : nullptr;
  if (allocation != nullptr && allocation->type == cudaMemoryTypeDevice) {
    report_fatal(Cause::device_pointer_on_host, cudaErrorIllegalAddress,
                 "host code dereferenced a device pointer; copy with cudaMemcpy");
  }
  const struct sigaction& earlier = earlier_actions[signal];
  if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    sigaction(signal, &earlier, nullptr);
    raise(signal);
  }
}

// A stack that has overflowed can't run the handler.
void provide_signal_stack() {
  constexpr std::size_t bytes = 256 << 10;
  thread_local bool provided = false;
  if (provided) return;
  provided = true;
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) == 0) return;
  thread_local const Reservation memory(bytes);
  open_pages(memory.range());
  stack = {memory.range().begin, 0, bytes};
  sigaltstack(&stack, nullptr);
}

void report_sanitizer(const std::string& what) {
  if (sticky_error == cudaSuccess) report_fatal(Cause::sanitizer, cudaErrorLaunchFailure, what);
}

void on_asan_report(const char* text) {
  std::string_view kind = text;
  kind.remove_prefix(std::min(kind.find("AddressSanitizer: "), kind.size()));
  kind = kind.substr(0, std::min(kind.find(" on "), kind.find('\n')));
  // The only memory that is poisoned by hand is what lies round device and shared memory.
  report_sanitizer(kind.ends_with("use-after-poison") ? "AddressSanitizer: an access out of bounds"
                                                      : std::string(kind));
}

// Each of GCC's sanitizer libraries has a callback of its own.
bool on_death_of(const char* library, void (*callback)()) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  void* set = handle == nullptr ? nullptr : dlsym(handle, "__sanitizer_set_death_callback");
  if (set != nullptr) reinterpret_cast<void (*)(void (*)())>(set)(callback);
  return set != nullptr;
}

void install_handlers() {
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  // The handler may never return, so it must not leave the signal blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigaction(signal, &action, &earlier_actions[signal]);
  }
  if (sanitizer::has_asan()) __asan_set_error_report_callback(on_asan_report);
  if (sanitizer::has_tsan()) {
    on_death_of("libtsan.so.2", [] {
      if (!in_signal_handler) report_sanitizer("ThreadSanitizer: a data race");
    });
  }
}

}  // namespace

void watch_for_crashes() {
  [[maybe_unused]] static const bool installed = (install_handlers(), true);
  provide_signal_stack();
  // UBSan's library may come later, with a solution.
  static bool watching_ubsan = false;
  if (sanitizer::has_asan() && !watching_ubsan) {
    watching_ubsan = on_death_of("libubsan.so.1", [] {
      report_sanitizer("UndefinedBehaviorSanitizer: undefined behaviour");
    });
  }
}

// The linker sends a solution's calls to these.
#pragma GCC visibility push(default)
extern "C" {

[[noreturn]] void __wrap___assert_fail(const char* condition, const char* file, unsigned line,
                                       const char* function) {
  if (running == nullptr) {
    fmt::print(stderr, "{}:{}: {}: assertion `{}' failed\n", file, line, function, condition);
    std::abort();
  }
  fail_kernel(Cause::trap, cudaErrorAssert, fmt::format("assertion `{}' failed", condition));
}

struct TypeMismatch {
  const char* file;
  std::uint32_t line, column;
  const void* type;
  unsigned char log_alignment;
};

void __wrap___ubsan_handle_type_mismatch_v1(const TypeMismatch* check, std::uintptr_t address) {
  // No access is wider than 16 bytes, whatever a type asks for.
  const unsigned alignment = std::min(1U << check->log_alignment, 16U);
  if (running == nullptr || address % alignment == 0) return;
  fail_kernel(Cause::misaligned_access, cudaErrorMisalignedAddress,
              fmt::format("a misaligned access: the address is {} bytes past a multiple of {}",
                          address % alignment, alignment));
}
}
#pragma GCC visibility pop

}  // namespace kj::emulator
