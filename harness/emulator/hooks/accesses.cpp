// The functions that -fsanitize=thread calls, passed on to the emulator's checks. They are linked,
// hidden, into each solution that is built without a real sanitizer.
#include "emulator/prelude/emulated/bridge.hpp"

using kj::emulator::Access;
using kj::emulator::before;
using kj::emulator::before_access;

#define KJ_CALLER __builtin_return_address(0)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_ACCESSES(bytes)                                                            \
  void __tsan_read##bytes(void* at) { before<bytes, Access::read>(at, KJ_CALLER); }   \
  void __tsan_write##bytes(void* at) { before<bytes, Access::write>(at, KJ_CALLER); } \
  void __tsan_volatile_read##bytes(void* at) {                                        \
    before_access(at, bytes, Access::strong_read, KJ_CALLER);                         \
  }                                                                                   \
  void __tsan_volatile_write##bytes(void* at) {                                       \
    before_access(at, bytes, Access::strong_write, KJ_CALLER);                        \
  }

// std::atomic and guarded statics, mostly in host code. Each is as strict as any order asked for.
#define KJ_UPDATE(bits, name, builtin)                                               \
  std::uint##bits##_t __tsan_atomic##bits##_##name(std::uint##bits##_t* at,          \
                                                   std::uint##bits##_t value, int) { \
    return builtin(at, value, __ATOMIC_SEQ_CST);                                     \
  }
#define KJ_COMPARE(bits, strength)                                                                 \
  bool __tsan_atomic##bits##_compare_exchange_##strength(                                          \
      std::uint##bits##_t* at, std::uint##bits##_t* old, std::uint##bits##_t value, int, int) {    \
    return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }
#define KJ_ATOMICS(bits)                                                                      \
  std::uint##bits##_t __tsan_atomic##bits##_load(std::uint##bits##_t* at, int) {              \
    return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                             \
  }                                                                                           \
  void __tsan_atomic##bits##_store(std::uint##bits##_t* at, std::uint##bits##_t value, int) { \
    __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                            \
  }                                                                                           \
  KJ_UPDATE(bits, exchange, __atomic_exchange_n)                                              \
  KJ_UPDATE(bits, fetch_add, __atomic_fetch_add)                                              \
  KJ_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                              \
  KJ_UPDATE(bits, fetch_and, __atomic_fetch_and)                                              \
  KJ_UPDATE(bits, fetch_or, __atomic_fetch_or)                                                \
  KJ_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                              \
  KJ_COMPARE(bits, strong)                                                                    \
  KJ_COMPARE(bits, weak)
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

KJ_ACCESSES(1)
KJ_ACCESSES(2)
KJ_ACCESSES(4)
KJ_ACCESSES(8)
KJ_ACCESSES(16)
KJ_ATOMICS(8)
KJ_ATOMICS(16)
KJ_ATOMICS(32)
KJ_ATOMICS(64)

void __tsan_read_range(void* address, std::size_t bytes) {
  before_access(address, bytes, Access::read, KJ_CALLER);
}
void __tsan_write_range(void* address, std::size_t bytes) {
  before_access(address, bytes, Access::write, KJ_CALLER);
}
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_init() {}

void __sanitizer_cov_trace_pc() {
  if (kj::emulator::is_counting) kj::emulator::before_basic_block(KJ_CALLER, __builtin_dwarf_cfa());
}

// The compiler leaves these to the sanitizer's library, so the linker sends them here instead.
void* __real_memmove(void* to, const void* from, std::size_t bytes);
void* __real_memset(void* to, int value, std::size_t bytes);

void* __wrap_memmove(void* to, const void* from, std::size_t bytes) {
  before_access(from, bytes, Access::read, KJ_CALLER);
  before_access(to, bytes, Access::write, KJ_CALLER);
  return __real_memmove(to, from, bytes);
}

[[gnu::alias("__wrap_memmove")]] void* __wrap_memcpy(void* to, const void* from, std::size_t bytes);

void* __wrap_memset(void* to, int value, std::size_t bytes) {
  before_access(to, bytes, Access::write, KJ_CALLER);
  return __real_memset(to, value, bytes);
}
}
