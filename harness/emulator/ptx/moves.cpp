// Moves, packing and conversions.
#include <cmath>

#include "emulator/ptx/step.hpp"

namespace kj::emulator::interpreter {
namespace {

using Wide = __int128_t;

void move(Step& step) {
  const unsigned targets = step.size(0), sources = step.size(1);
  if (targets == 1 && sources == 1) return step.set(step.get(1));
  const unsigned count = targets * sources;
  if ((count != 2 && count != 4) || targets == sources || step.type().bits < 16) step.refuse();
  const Type part{.bits = step.type().bits / count};
  if (sources == 1) {
    const uint64_t whole = step.get(1);
    for (unsigned i = 0; i < count; ++i) step.set(whole >> i * part.bits, part, i);
    return;
  }
  uint64_t whole = 0;
  for (unsigned i = 0; i < count; ++i) whole |= step.get(1, part, i) << i * part.bits;
  step.set(whole);
}

Wide clamp_to(const Type& type, Wide value) {
  const Wide limit = Wide{1} << (type.bits - type.is_signed());
  return std::clamp(value, type.is_signed() ? -limit : 0, limit - 1);
}

void convert_integer(Step& step) {
  const Type &to = step.type(0), &from = step.type(1);
  const uint64_t bits = step.get(1, from);
  const Wide value = from.is_signed() ? Wide{static_cast<int64_t>(bits)} : Wide{bits};
  if (!to.is_floating()) return step.set(step.has("sat") ? clamp_to(to, value) : value);
  if (step.has("sat")) return step.set(encode(to.format, value > 0 ? 1 : 0));
  step.set(encode_integer(to.format, value < 0, value < 0 ? -value : value, step.rounding()));
}

void convert(Step& step) {
  const Type &to = step.type(0), &from = step.type(1);
  if ((step.operand_count() - 1) * from.elements != to.elements) step.refuse();
  if (!from.is_floating()) return convert_integer(step);
  const bool is_integral = step.has("rni") || step.has("rzi") || step.has("rmi") || step.has("rpi");
  uint64_t result = 0;
  for (unsigned i = 0; i < to.elements; ++i) {
    // Of two operands, the first goes in the upper half. Only single precision is flushed.
    double value = from.elements == 2 ? decode(from.format, step.get(1, from) >> i * from.bits)
                                      : decode(from.format, step.get(to.elements - i, from));
    if (step.has("ftz") && from.format == f32) value = flush_subnormal(f32, value);
    if (is_integral) value = round_to_integer(value, step.rounding());
    if (to.is_floating()) {
      result |= step.finish(value, step.has("ftz") && to.format == f32) << i * to.bits;
    } else if (std::isnan(value)) {
      result = from.format == f64 || to.bits == 64 ? 1ULL << (to.bits - 1) : 0;
    } else {
      result = clamp_to(to, static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65)));
    }
  }
  step.set(to.format == tf32 ? result << 13 : result);
}

void pack_saturated(Step& step) {
  const Type& to = step.type(0);
  uint64_t result = step.operand_count() == 4 ? step.get(3, u32) : 0;
  for (const unsigned operand : {1, 2}) {
    const auto value = static_cast<int64_t>(step.get(operand, s32));
    result = result << to.bits | low_bits(clamp_to(to, value), to.bits);
  }
  step.set(result, u32);
}

/// Global, constant and local addresses are the same as generic ones.
void convert_address(Step& step) {
  const uint64_t address = step.get(1);
  if (!step.has("shared")) return step.set(address);
  step.set(step.has("to") ? shared_offset(reinterpret_cast<void*>(address))
                          : reinterpret_cast<std::uintptr_t>(shared_pointer(address)));
}

void test_space(Step& step) {
  const auto* address = reinterpret_cast<void*>(step.get(1, u64));
  step.set(step.has("shared")  ? is_shared(address)
           : step.has("local") ? is_local(address)
                               : !is_shared(address) && !is_local(address),
           predicate);
}

constexpr Form move_table[] = {
    {"mov", "pred b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64", "", 1, 2, 2, move},
    {"cvt", "u8 u16 u32 u64 s8 s16 s32 s64 f16 f16x2 bf16 bf16x2 tf32 f32 f64 e4m3x2 e5m2x2",
     "rn rna rz rm rp rni rzi rmi rpi ftz sat relu satfinite", 2, 2, 3, convert},
    {"cvt pack sat", "u16 s16 s32", "", 2, 3, 3, pack_saturated},
    {"cvt pack sat", "u4 s4 u8 s8 s32 b32", "", 3, 4, 4, pack_saturated},
    {"cvta", "u64", "to global shared local const", 1, 2, 2, convert_address},
    {"isspacep", "", "global shared local", 0, 2, 2, test_space},
};

}  // namespace

std::span<const Form> move_forms() { return move_table; }

}  // namespace kj::emulator::interpreter
