// Comparisons, selections and branches.
#include <cmath>
#include <compare>

#include "emulator/ptx/step.hpp"

namespace kj::emulator::interpreter {
namespace {

bool compare(const Step& step, const Type& type, unsigned element) {
  const uint64_t a = step.get(1, type), b = step.get(2, type);
  std::partial_ordering order = a <=> b;
  if (type.is_signed()) order = static_cast<int64_t>(a) <=> static_cast<int64_t>(b);
  if (type.is_floating()) order = step.real(1, type, element) <=> step.real(2, type, element);
  if (order == std::partial_ordering::unordered) {
    return step.has("equ") || step.has("neu") || step.has("ltu") || step.has("leu") ||
           step.has("gtu") || step.has("geu") || step.has("nan");
  }
  if (step.has("eq") || step.has("equ")) return std::is_eq(order);
  if (step.has("ne") || step.has("neu")) return std::is_neq(order);
  if (step.has("lt") || step.has("ltu") || step.has("lo")) return std::is_lt(order);
  if (step.has("le") || step.has("leu") || step.has("ls")) return std::is_lteq(order);
  if (step.has("gt") || step.has("gtu") || step.has("hi")) return std::is_gt(order);
  if (step.has("ge") || step.has("geu") || step.has("hs")) return std::is_gteq(order);
  return step.has("num");
}

bool combine(const Step& step, bool value) {
  if (step.has("and")) return value && step.holds(3);
  if (step.has("or")) return value || step.holds(3);
  return step.has("xor") ? value != step.holds(3) : value;
}

void set_predicate(Step& step) {
  const bool first = compare(step, step.type(), 0);
  const bool second = step.type().elements == 2 ? compare(step, step.type(), 1) : !first;
  const bool p = combine(step, first), q = combine(step, second);
  step.set(p, predicate);
  if (step.size(0) == 2) step.set(q, predicate, 1);
}

void set_value(Step& step) {
  const Type &to = step.type(0), &from = step.type(1);
  const unsigned bits = to.width() / from.elements;
  const uint64_t truth = to.is_floating() ? encode(to.format, 1) : low_bits(~0ULL, bits);
  uint64_t result = 0;
  for (unsigned i = 0; i < from.elements; ++i) {
    if (combine(step, compare(step, from, i))) result |= truth << i * bits;
  }
  step.set(result);
}

void select_by_sign(Step& step) {
  const bool is_first = step.type(1).is_floating() ? step.real(3, step.type(1)) >= 0
                                                   : static_cast<int64_t>(step.get(3, s32)) >= 0;
  step.set(step.get(is_first ? 1 : 2));
}

void classify(Step& step) {
  const double value = step.real(1, step.type());
  const bool is_subnormal = flush_subnormal(step.type().format, value) == 0 && value != 0;
  step.set(step.has("finite")       ? std::isfinite(value)
           : step.has("infinite")   ? std::isinf(value)
           : step.has("number")     ? !std::isnan(value)
           : step.has("notanumber") ? std::isnan(value)
           : step.has("normal")     ? std::isfinite(value) && !is_subnormal
                                    : is_subnormal,
           predicate);
}

constexpr std::string_view types =
    "b16 b32 b64 u16 u32 u64 s16 s32 s64 f16 f16x2 bf16 bf16x2 f32 f64";
constexpr std::string_view relations =
    "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz";

constexpr Form comparison_table[] = {
    {"setp", types, relations, 1, 3, 4, set_predicate},
    {"set", types, relations, 2, 3, 4, set_value},
    {"selp", types, "", 1, 4, 4, [](Step& s) { s.set(s.get(s.holds(3) ? 1 : 2)); }},
    {"slct", types, "ftz", 2, 4, 4, select_by_sign},
    {"testp", "f32 f64", "finite infinite number notanumber normal subnormal", 1, 2, 2, classify},
    {"bra", "", "uni", 0, 1, 1, [](Step& s) { s.next = s.get(0, u64); }},
};

}  // namespace

std::span<const Form> comparison_forms() { return comparison_table; }

}  // namespace kj::emulator::interpreter
