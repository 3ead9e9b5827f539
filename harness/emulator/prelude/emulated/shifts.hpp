// A GPU clamps the count of a shift to the operand's width, where a CPU wraps it. The rewrite puts
// a Shift between the operands. Nothing here branches, since the runtime counts branches.
#pragma once

#include <type_traits>

#include "bridge.hpp"

#define KJ_TRANSPARENT [[gnu::always_inline, gnu::artificial]] constexpr

namespace kj::emulator {

template <class T>
concept Scalar = std::is_scalar_v<std::remove_reference_t<T>>;

template <class T>
KJ_TRANSPARENT T clamped_left(T value, unsigned count) {
  constexpr unsigned bits = 8 * sizeof(T);
  return value << (count & (bits - 1)) & -static_cast<T>(count < bits);
}

template <class T>
KJ_TRANSPARENT T clamped_right(T value, unsigned count) {
  constexpr unsigned bits = 8 * sizeof(T);
  const unsigned beyond = count >= bits;
  return value >> ((count | -beyond) & (bits - 1)) >> beyond;
}

/// The left operand of a shift, promoted, or the right operand of <<= or >>=.
template <class T>
struct Shifted {
  T value;
};
template <class T>
struct ShiftCount {
  T value;
};

struct Shift {
  // NOLINTBEGIN(misc-unconventional-assign-operator): only the precedence of = is wanted.
  template <Scalar T>
  KJ_TRANSPARENT auto operator=(T count) const {
    if constexpr (std::is_integral_v<T>) {
      return ShiftCount<T>{count};
    } else {
      return count;
    }
  }
  template <class T>
    requires(!Scalar<T>)
  KJ_TRANSPARENT T&& operator=(T&& other) const {
    return static_cast<T&&>(other);
  }
  // NOLINTEND(misc-unconventional-assign-operator)
};

// Scalars go by value, since they may be bit-fields. Anything but an integer passes through, and
// meets its own operator.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and names.
#define KJ_SHIFT(shift, assign, clamped)                                   \
  template <Scalar T>                                                      \
  KJ_TRANSPARENT auto operator shift(T value, Shift) {                     \
    if constexpr (std::is_integral_v<T>) {                                 \
      return Shifted<decltype(+value)>{value};                             \
    } else {                                                               \
      return value;                                                        \
    }                                                                      \
  }                                                                        \
  template <class T>                                                       \
    requires(!Scalar<T>)                                                   \
  KJ_TRANSPARENT T&& operator shift(T && other, Shift) {                   \
    return static_cast<T&&>(other);                                        \
  }                                                                        \
  template <class T, class Count>                                          \
  KJ_TRANSPARENT auto operator shift(Shifted<T> left, Count count) {       \
    if constexpr (std::is_integral_v<Count>) {                             \
      return clamped(left.value, static_cast<unsigned>(count));            \
    } else {                                                               \
      return left.value shift count;                                       \
    }                                                                      \
  }                                                                        \
  template <class T, class Count>                                          \
  KJ_TRANSPARENT T& operator assign(T & target, ShiftCount<Count> count) { \
    if constexpr (std::is_integral_v<T>) {                                 \
      target = clamped(+target, static_cast<unsigned>(count.value));       \
    } else {                                                               \
      target assign count.value;                                           \
    }                                                                      \
    return target;                                                         \
  }
KJ_SHIFT(<<, <<=, clamped_left)
KJ_SHIFT(>>, >>=, clamped_right)
#undef KJ_SHIFT
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace kj::emulator

#undef KJ_TRANSPARENT

/// g++'s -fsanitize=shift-exponent calls this for a shift that the rewrite did not reach.
extern "C" [[gnu::used, gnu::visibility("hidden")]] inline void __ubsan_handle_shift_out_of_bounds(
    void*, void*, void*) {
  if (kj::emulator::is_on_device()) {
    kj::emulator::fail_not_emulated("this shift by the operand's whole width or more");
  }
}
