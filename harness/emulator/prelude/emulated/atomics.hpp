// Atomic functions, for the types that CUDA has them for. After before_access no other thread can
// make one until this one waits, so a plain update is atomic. It is hidden from the race detectors.
#pragma once

#include "bridge.hpp"

namespace kj::emulator {

template <class T, class Update>
__attribute__((no_sanitize("thread"), no_sanitize_coverage, noinline, flatten)) T
atomically(T* address, Update update) {
  before_access(address, sizeof(T), Access::atomic, __builtin_return_address(0));
  const T old = *address;
  *address = update(old);
  return old;
}

}  // namespace kj::emulator

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define KJ_ATOMIC_AS(name, Type, expression)                                                    \
  inline Type name(Type* address, Type value) {                                                 \
    return kj::emulator::atomically(                                                            \
        address, [value]([[maybe_unused]] Type old) { return static_cast<Type>(expression); }); \
  }
#define KJ_ATOMIC(name, Type, expression)      \
  KJ_ATOMIC_AS(name, Type, expression)         \
  KJ_ATOMIC_AS(name##_block, Type, expression) \
  KJ_ATOMIC_AS(name##_system, Type, expression)
#define KJ_INTEGER_ATOMIC(name, expression) \
  KJ_ATOMIC(name, int, expression)          \
  KJ_ATOMIC(name, unsigned, expression)     \
  KJ_ATOMIC(name, unsigned long long, expression)
#define KJ_COMPARE_AND_SWAP(Type)                                                             \
  inline Type atomicCAS(Type* address, Type expected, Type value) {                           \
    return kj::emulator::atomically(address,                                                  \
                                    [=](Type old) { return old == expected ? value : old; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

KJ_INTEGER_ATOMIC(atomicAdd, 0ULL + old + value)
KJ_ATOMIC(atomicAdd, float, old + value)
KJ_ATOMIC(atomicAdd, double, old + value)
KJ_ATOMIC(atomicSub, int, 0U + old - value)
KJ_ATOMIC(atomicSub, unsigned, old - value)
KJ_INTEGER_ATOMIC(atomicExch, value)
KJ_ATOMIC(atomicExch, float, value)
KJ_INTEGER_ATOMIC(atomicMin, value < old ? value : old)
KJ_ATOMIC(atomicMin, long long, value < old ? value : old)
KJ_INTEGER_ATOMIC(atomicMax, value > old ? value : old)
KJ_ATOMIC(atomicMax, long long, value > old ? value : old)
KJ_INTEGER_ATOMIC(atomicAnd, (old & value))
KJ_ATOMIC(atomicAnd, long long, (old & value))
KJ_INTEGER_ATOMIC(atomicOr, old | value)
KJ_ATOMIC(atomicOr, long long, old | value)
KJ_INTEGER_ATOMIC(atomicXor, old ^ value)
KJ_ATOMIC(atomicXor, long long, old ^ value)
KJ_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
KJ_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
KJ_COMPARE_AND_SWAP(int)
KJ_COMPARE_AND_SWAP(unsigned)
KJ_COMPARE_AND_SWAP(unsigned long long)
KJ_COMPARE_AND_SWAP(unsigned short)
#define atomicCAS_block atomicCAS
#define atomicCAS_system atomicCAS

#undef KJ_COMPARE_AND_SWAP
#undef KJ_INTEGER_ATOMIC
#undef KJ_ATOMIC
#undef KJ_ATOMIC_AS
