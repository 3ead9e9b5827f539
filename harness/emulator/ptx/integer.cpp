// Integer arithmetic, logic, shifts and bit fields.
#include "emulator/ptx/step.hpp"
#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator::interpreter {
namespace {

using Wide = __int128_t;

Wide number(const Step& step, unsigned operand) {
  const uint64_t bits = step.get(operand);
  return step.type().is_signed() ? Wide{static_cast<int64_t>(bits)} : Wide{bits};
}

Wide saturated(const Step& step, Wide value) {
  return step.has("sat") ? std::clamp<Wide>(value, INT32_MIN, INT32_MAX) : value;
}

/// Sets a + sign * (b + carry).
void add_with_carry(Step& step, uint64_t a, uint64_t b, int sign, bool takes_carry) {
  const unsigned bits = step.type().bits;
  const Wide sum = low_bits(a, bits) +
                   sign * (Wide{low_bits(b, bits)} + (takes_carry && calling_thread().carry));
  if (step.has("cc")) calling_thread().carry = sum >> bits != 0;
  step.set(sum);
}

template <int sign, bool takes_carry>
void add(Step& step) {
  if (step.has("sat")) return step.set(saturated(step, number(step, 1) + sign * number(step, 2)));
  add_with_carry(step, step.get(1), step.get(2), sign, takes_carry);
}

/// mul, mad and madc
template <bool takes_carry>
void multiply(Step& step) {
  Type result = step.type();
  __uint128_t product = static_cast<__uint128_t>(number(step, 1)) * number(step, 2);
  if (step.has("hi")) product >>= result.bits;
  if (step.has("wide")) result.bits *= 2;
  if (result.bits > 64) step.refuse();
  const uint64_t addend = step.operand_count() == 4 ? step.get(3, result) : 0;
  if (step.has("wide")) return step.set(product + addend, result);
  add_with_carry(step, product, addend, 1, takes_carry);
}

void multiply_24(Step& step) {
  const Type narrow{.kind = step.type().kind, .bits = 24};
  const uint64_t product = step.get(1, narrow) * step.get(2, narrow);
  step.set((product >> (step.has("hi") ? 16 : 0)) + (step.operand_count() == 4 ? step.get(3) : 0));
}

template <bool is_remainder>
void divide(Step& step) {
  const Wide a = number(step, 1), b = number(step, 2);
  if (b == 0) trap("integer division by zero");
  step.set(is_remainder ? a % b : a / b);
}

/// dp4a and dp2a
template <unsigned count>
void dot_product(Step& step) {
  const Type a{.kind = step.type(0).kind, .bits = 32 / count},
      b{.kind = step.type(1).kind, .bits = 8};
  const unsigned first = step.has("hi") ? 2 : 0;
  uint64_t sum = step.get(3);
  for (unsigned i = 0; i < count; ++i) {
    sum += extend(step.get(1) >> i * a.bits, a) * extend(step.get(2) >> (first + i) * 8, b);
  }
  step.set(sum);
}

void look_up_logic(Step& step) {
  const uint64_t a = step.get(1), b = step.get(2), c = step.get(3), table = step.get(4);
  if (step.size(0) != 1) step.refuse();
  uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((table >> row & 1) == 0) continue;
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  step.set(result);
}

void permute(Step& step) {
  const uint64_t bytes = step.get(2) << 32 | step.get(1);
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const uint64_t selector = step.get(3) >> 4 * i, byte = bytes >> 8 * (selector & 7) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  step.set(result);
}

unsigned shift_count(const Step& step) { return std::min<uint64_t>(step.get(2, u32), 64); }

unsigned clamped_or_wrapped(const Step& step, unsigned operand) {
  const uint64_t count = step.get(operand, u32);
  return step.has("clamp") ? std::min<uint64_t>(count, 32) : count % 32;
}

void funnel_shift(Step& step) {
  const uint64_t both = step.get(2) << 32 | step.get(1);
  const unsigned count = clamped_or_wrapped(step, 3);
  step.set(step.has("l") ? both << count >> 32 : both >> count);
}

void extract_field(Step& step) {
  const unsigned start = step.get(2, u32) & 0xff, length = step.get(3, u32) & 0xff;
  if (length == 0) return step.set(0);
  const Type field{.kind = step.type().kind, .bits = std::min(length, 64U)};
  step.set(extend(number(step, 1) >> std::min(start, 64U), field));
}

void insert_field(Step& step) {
  const unsigned start = step.get(3, u32) & 0xff, length = step.get(4, u32) & 0xff;
  if (start >= 64) return step.set(step.get(2));
  const uint64_t mask = low_bits(~0ULL, length) << start;
  step.set((step.get(2) & ~mask) | (step.get(1) << start & mask));
}

void find_leading_bit(Step& step) {
  const uint64_t value = number(step, 1) < 0 ? ~step.get(1) : step.get(1);
  const int place = 63 - std::countl_zero(value);
  step.set(place >= 0 && step.has("shiftamt") ? step.type().bits - 1 - place : place, u32);
}

void find_nth_bit(Step& step) {
  const uint64_t mask = step.get(1), base = step.get(2);
  const auto offset = static_cast<int64_t>(step.get(3, s32));
  int64_t left = std::max<int64_t>(std::abs(offset), 1);
  for (uint64_t place = base; place < 32; place += offset > 0 ? 1 : -1) {
    if ((mask >> place & 1) != 0 && --left == 0) return step.set(place);
    if (offset == 0) break;
  }
  step.set(~0ULL);
}

void reverse_bits(Step& step) {
  uint64_t result = 0;
  for (unsigned i = 0; i < step.type().bits; ++i) result = result << 1 | (step.get(1) >> i & 1);
  step.set(result);
}

void extend_field(Step& step) {
  const unsigned bits = clamped_or_wrapped(step, 2);
  step.set(bits == 0 ? 0 : extend(step.get(1), {.kind = step.type().kind, .bits = bits}));
}

Wide magnitude(Wide value) { return value < 0 ? -value : value; }

constexpr std::string_view integers = "u16 u32 u64 s16 s32 s64", words = "u32 s32";
constexpr std::string_view logical = "pred b16 b32 b64", long_bits = "b32 b64";
constexpr std::string_view shifted = "b16 b32 b64 u16 u32 u64 s16 s32 s64";

constexpr Form integer_table[] = {
    {"add", integers, "sat cc", 1, 3, 3, add<1, false>},
    {"sub", integers, "sat cc", 1, 3, 3, add<-1, false>},
    {"addc", integers, "cc", 1, 3, 3, add<1, true>},
    {"subc", integers, "cc", 1, 3, 3, add<-1, true>},
    {"mul", integers, "lo hi wide", 1, 3, 3, multiply<false>},
    {"mad", integers, "lo hi wide cc", 1, 4, 4, multiply<false>},
    {"madc", integers, "lo hi cc", 1, 4, 4, multiply<true>},
    {"mul24", words, "lo hi", 1, 3, 3, multiply_24},
    {"mad24", words, "lo hi", 1, 4, 4, multiply_24},
    {"div", integers, "", 1, 3, 3, divide<false>},
    {"rem", integers, "", 1, 3, 3, divide<true>},
    {"abs", integers, "", 1, 2, 2, [](Step& s) { s.set(magnitude(number(s, 1))); }},
    {"neg", integers, "", 1, 2, 2, [](Step& s) { s.set(-s.get(1)); }},
    {"min", integers, "", 1, 3, 3, [](Step& s) { s.set(std::min(number(s, 1), number(s, 2))); }},
    {"max", integers, "", 1, 3, 3, [](Step& s) { s.set(std::max(number(s, 1), number(s, 2))); }},
    {"sad", integers, "", 1, 4, 4,
     [](Step& s) { s.set(magnitude(number(s, 1) - number(s, 2)) + s.get(3)); }},
    {"dp4a", words, "", 2, 4, 4, dot_product<4>},
    {"dp2a", words, "lo hi", 2, 4, 4, dot_product<2>},
    {"and", logical, "", 1, 3, 3, [](Step& s) { s.set(s.get(1) & s.get(2)); }},
    {"or", logical, "", 1, 3, 3, [](Step& s) { s.set(s.get(1) | s.get(2)); }},
    {"xor", logical, "", 1, 3, 3, [](Step& s) { s.set(s.get(1) ^ s.get(2)); }},
    {"not", logical, "", 1, 2, 2, [](Step& s) { s.set(~s.get(1)); }},
    {"cnot", logical, "", 1, 2, 2, [](Step& s) { s.set(s.get(1) == 0); }},
    {"lop3", "b32", "", 1, 5, 5, look_up_logic},
    {"prmt", "b32", "", 1, 4, 4, permute},
    {"shl", shifted, "", 1, 3, 3, [](Step& s) { s.set(__uint128_t{s.get(1)} << shift_count(s)); }},
    {"shr", shifted, "", 1, 3, 3, [](Step& s) { s.set(number(s, 1) >> shift_count(s)); }},
    {"shf", "b32", "l r clamp wrap", 1, 4, 4, funnel_shift},
    {"bfe", integers, "", 1, 4, 4, extract_field},
    {"bfi", long_bits, "", 1, 5, 5, insert_field},
    {"bfind", integers, "shiftamt", 1, 2, 2, find_leading_bit},
    {"fns", "b32", "", 1, 4, 4, find_nth_bit},
    {"brev", long_bits, "", 1, 2, 2, reverse_bits},
    {"szext", words, "clamp wrap", 1, 3, 3, extend_field},
    {"bmsk", "b32", "clamp wrap", 1, 3, 3,
     [](Step& s) { s.set(low_bits(~0ULL, clamped_or_wrapped(s, 2)) << clamped_or_wrapped(s, 1)); }},
    {"popc", long_bits, "", 1, 2, 2, [](Step& s) { s.set(std::popcount(s.get(1))); }},
    {"clz", long_bits, "", 1, 2, 2,
     [](Step& s) { s.set(s.type().bits - std::bit_width(s.get(1))); }},
};

}  // namespace

std::span<const Form> integer_forms() { return integer_table; }

}  // namespace kj::emulator::interpreter
