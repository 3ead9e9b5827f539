// Integer intrinsics, and min and max.
#pragma once

#include <vector_types.h>

#include <cstdint>
#include <limits>
#include <type_traits>

#define KJ_MIN_MAX(Left, Right)                           \
  inline auto min(Left a, Right b) {                      \
    using Common = std::common_type_t<Left, Right>;       \
    return Common(b) < Common(a) ? Common(b) : Common(a); \
  }                                                       \
  inline auto max(Left a, Right b) {                      \
    using Common = std::common_type_t<Left, Right>;       \
    return Common(b) > Common(a) ? Common(b) : Common(a); \
  }
#define KJ_EITHER_SIGN(Type)      \
  KJ_MIN_MAX(Type, Type)          \
  KJ_MIN_MAX(unsigned Type, Type) \
  KJ_MIN_MAX(Type, unsigned Type) \
  KJ_MIN_MAX(unsigned Type, unsigned Type)
KJ_EITHER_SIGN(int)
KJ_EITHER_SIGN(long)
KJ_EITHER_SIGN(long long)
#undef KJ_EITHER_SIGN
#undef KJ_MIN_MAX

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed |= (x >> bit & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline int __mulhi(int a, int b) { return std::int64_t{a} * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return std::uint64_t{a} * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128_t{a} * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return __uint128_t{a} * b >> 64;
}
inline int __mul24(int a, int b) { return std::int64_t{a << 8 >> 8} * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

inline int __hadd(int a, int b) { return (std::int64_t{a} + b) >> 1; }
inline int __rhadd(int a, int b) { return (std::int64_t{a} + b + 1) >> 1; }
inline unsigned __uhadd(unsigned a, unsigned b) { return (std::uint64_t{a} + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (std::uint64_t{a} + b + 1) >> 1; }

/// The position of the `offset`th set bit from `base` on, counting down if `offset` is negative.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
  const int step = offset < 0 ? -1 : 1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) != 0 && (offset -= step) == 0) return bit;
  }
  return ~0U;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (std::uint64_t{high} << 32 | low) << min(shift, 32U) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (std::uint64_t{high} << 32 | low) >> min(shift, 32U);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}

namespace kj::emulator {

/// Applies `operation` to each pair of `Part`s packed in two words.
template <class Part, class Operation>
unsigned packed(unsigned a, unsigned b, Operation operation) {
  unsigned result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Part)) {
    const int part = operation(static_cast<Part>(a >> shift), static_cast<Part>(b >> shift));
    result |= unsigned{static_cast<std::make_unsigned_t<Part>>(part)} << shift;
  }
  return result;
}

template <class Part>
int clamped_to(int value) {
  return min(max(value, std::numeric_limits<Part>::min()), std::numeric_limits<Part>::max());
}

/// `sum` plus the products of the `Part`s of `a` with the low bytes of `b`.
template <class Part, class Byte>
unsigned dot(unsigned a, unsigned b, unsigned sum) {
  for (unsigned i = 0; i < 4 / sizeof(Part); ++i) {
    sum += static_cast<Part>(a >> 8 * sizeof(Part) * i) * static_cast<Byte>(b >> 8 * i);
  }
  return sum;
}

}  // namespace kj::emulator

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_DOT(name, Word, Part, Byte, shift, Left, Right)                      \
  inline Word name(Word a, Word b, Word sum) {                                  \
    return kj::emulator::dot<Part, Byte>(a, b >> shift, sum);                   \
  }                                                                             \
  inline Word name(Left a, Right b, Word sum) {                                 \
    return name(__builtin_bit_cast(Word, a), __builtin_bit_cast(Word, b), sum); \
  }
// NOLINTEND(bugprone-macro-parentheses)
KJ_DOT(__dp4a, int, signed char, signed char, 0, char4, char4)
KJ_DOT(__dp4a, unsigned, unsigned char, unsigned char, 0, uchar4, uchar4)
KJ_DOT(__dp2a_lo, int, short, signed char, 0, short2, char4)
KJ_DOT(__dp2a_lo, unsigned, unsigned short, unsigned char, 0, ushort2, uchar4)
KJ_DOT(__dp2a_hi, int, short, signed char, 16, short2, char4)
KJ_DOT(__dp2a_hi, unsigned, unsigned short, unsigned char, 16, ushort2, uchar4)
#undef KJ_DOT

#define KJ_PACKED_AS(name, Type, expression)                                                 \
  inline unsigned name(unsigned left, unsigned right) {                                      \
    using Part = Type;                                                                       \
    return kj::emulator::packed<Part>(left, right, [](int a, int b) { return expression; }); \
  }
#define KJ_PACKED(name, sign, expression)           \
  KJ_PACKED_AS(__v##name##4, sign char, expression) \
  KJ_PACKED_AS(__v##name##2, sign short, expression)
#define KJ_PACKED_EITHER_SIGN(name, expression) \
  KJ_PACKED(name##s, signed, expression)        \
  KJ_PACKED(name##u, unsigned, expression)
KJ_PACKED(add, unsigned, a + b)
KJ_PACKED(sub, unsigned, a - b)
KJ_PACKED(cmpeq, unsigned, -(a == b))
KJ_PACKED(cmpne, unsigned, -(a != b))
KJ_PACKED_EITHER_SIGN(min, min(a, b))
KJ_PACKED_EITHER_SIGN(max, max(a, b))
KJ_PACKED_EITHER_SIGN(cmplt, -(a < b))
KJ_PACKED_EITHER_SIGN(cmple, -(a <= b))
KJ_PACKED_EITHER_SIGN(cmpgt, -(a > b))
KJ_PACKED_EITHER_SIGN(cmpge, -(a >= b))
KJ_PACKED(seteq, unsigned, a == b)
KJ_PACKED(setne, unsigned, a != b)
KJ_PACKED_EITHER_SIGN(setlt, a < b)
KJ_PACKED_EITHER_SIGN(setle, a <= b)
KJ_PACKED_EITHER_SIGN(setgt, a > b)
KJ_PACKED_EITHER_SIGN(setge, a >= b)
KJ_PACKED_EITHER_SIGN(absdiff, max(a, b) - min(a, b))
KJ_PACKED(addss, signed, kj::emulator::clamped_to<Part>(a + b))
KJ_PACKED(addus, unsigned, kj::emulator::clamped_to<Part>(a + b))
KJ_PACKED(subss, signed, kj::emulator::clamped_to<Part>(a - b))
KJ_PACKED(subus, unsigned, kj::emulator::clamped_to<Part>(a - b))
KJ_PACKED(avgu, unsigned, (a + b + 1) / 2)
KJ_PACKED(haddu, unsigned, (a + b) / 2)
#undef KJ_PACKED_EITHER_SIGN
#undef KJ_PACKED
#undef KJ_PACKED_AS

inline unsigned __vneg2(unsigned x) { return __vsub2(0, x); }
inline unsigned __vneg4(unsigned x) { return __vsub4(0, x); }
inline unsigned __vabs2(unsigned x) { return __vabsdiffs2(x, 0); }
inline unsigned __vabs4(unsigned x) { return __vabsdiffs4(x, 0); }
inline unsigned __vsadu4(unsigned a, unsigned b) {
  return __dp4a(__vabsdiffu4(a, b), 0x1010101U, 0U);
}
inline unsigned __vsads4(unsigned a, unsigned b) {
  return __dp4a(__vabsdiffs4(a, b), 0x1010101U, 0U);
}
inline unsigned __vsadu2(unsigned a, unsigned b) {
  return __dp2a_lo(__vabsdiffu2(a, b), 0x101U, 0U);
}
inline unsigned __vsads2(unsigned a, unsigned b) {
  return __dp2a_lo(__vabsdiffs2(a, b), 0x101U, 0U);
}
