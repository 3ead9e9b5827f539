// What an asm statement is rewritten to: ptx(TEXT, ptx_out(a), ptx_inout(b), ptx_in(c)).
#pragma once

#include <cstdint>
#include <type_traits>

#include "bridge.hpp"

namespace kj::emulator {

/// Interprets `text`, which must be a string literal, on `count` operands of type uint64_t. Bit i
/// of the result says whether operand i was written, and then its value is in `results`.
[[gnu::visibility("default")]] std::uint64_t run_ptx(const char* text, std::uint64_t* results,
                                                     unsigned count, ...);

// Operands are kept from the access checks, which would take a quarter of a statement's time.
__attribute__((no_sanitize("thread"), no_sanitize_coverage, noinline)) inline std::uint64_t
ptx_result(const std::uint64_t* result) {
  return *result;
}

struct PtxInput {
  std::uint64_t bits;
};

template <class T>
struct PtxOutput {
  std::uint64_t bits;
  T* target;
};

template <class T>
[[gnu::always_inline]] inline PtxInput ptx_in(T value) {
  if constexpr (sizeof value > 8) {
    fail_not_emulated("an operand of inline PTX that is wider than 64 bits");
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return {static_cast<std::uint64_t>(value)};
  } else {
    std::uint64_t bits = 0;
    __builtin_memcpy(&bits, static_cast<const void*>(&value), sizeof value);
    return {bits};
  }
}

template <class T>
[[gnu::always_inline]] inline PtxOutput<T> ptx_inout(T& target) {
  return {ptx_in(target).bits, &target};
}

template <class T>
[[gnu::always_inline]] inline PtxOutput<T> ptx_out(T& target) {
  if constexpr (sizeof target > 8) return ptx_inout(target);
  return {~std::uint64_t{0}, &target};
}

[[gnu::always_inline]] inline void ptx_assign(PtxInput, const std::uint64_t*, bool) {}

// The kernel's own code makes the store, so it is checked if the target is in memory.
template <class T>
[[gnu::always_inline]] inline void ptx_assign(PtxOutput<T> output, const std::uint64_t* result,
                                              bool is_written) {
  if constexpr (sizeof(T) <= 8) {
    if (!is_written) return;
    const std::uint64_t bits = ptx_result(result);
    std::remove_cv_t<T> value;
    __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
    *output.target = value;
  }
}

template <class... Operands>
[[gnu::always_inline]] inline void ptx(const char* text, Operands... operands) {
  std::uint64_t results[sizeof...(Operands) + 1];
  [[maybe_unused]] const std::uint64_t written =
      run_ptx(text, results, sizeof...(Operands), operands.bits...);
  [[maybe_unused]] unsigned index = 0;
  ((ptx_assign(operands, results + index, (written >> index % 64 & 1) != 0), ++index), ...);
}

}  // namespace kj::emulator
