// Floating-point arithmetic. The approximate instructions are correctly rounded here.
#include <cfenv>
#include <cmath>

#include "emulator/ptx/step.hpp"

namespace kj::emulator::interpreter {
namespace {

/// An inexact result is rounded to odd, so that rounding it again to a narrower format is right.
template <class Compute>
double rounded(const Step& step, double a, double b, double c, Compute compute) {
  const Rounding rounding = step.rounding();
  const bool is_double = step.type().format == f64;
  if (is_double && rounding == Rounding::nearest_even) return compute(a, b, c);
  const volatile double operands[] = {a, b, c};
  const auto toward = [&](int direction) {
    std::fesetround(direction);
    const volatile double result = compute(operands[0], operands[1], operands[2]);
    std::fesetround(FE_TONEAREST);
    return double{result};
  };
  if (rounding == Rounding::down) return toward(FE_DOWNWARD);
  if (rounding == Rounding::up) return toward(FE_UPWARD);
  if (rounding == Rounding::toward_zero) return toward(FE_TOWARDZERO);
  const double below = toward(FE_DOWNWARD), above = toward(FE_UPWARD);
  return std::bit_cast<uint64_t>(below) % 2 == 1 ? below : above;
}

/// Sets each element of the result to `compute(a, b, c)` of the operands' elements.
template <class Compute>
void for_each_element(Step& step, Compute compute) {
  const Type& type = step.type();
  uint64_t result = 0;
  for (unsigned i = 0; i < type.elements; ++i) {
    const auto operand = [&](unsigned index) {
      return index < step.operand_count() ? step.real(index, type, i) : 0;
    };
    result |= step.finish(compute(operand(1), operand(2), operand(3)), step.has("ftz"))
              << i * type.bits;
  }
  step.set(result);
}

template <double (*compute)(double, double, double)>
void exact(Step& step) {
  for_each_element(step,
                   [&](double a, double b, double c) { return rounded(step, a, b, c, compute); });
}

template <double (*compute)(double)>
void unary(Step& step) {
  for_each_element(step, [](double a, double, double) { return compute(a); });
}

template <bool is_max>
void extreme(Step& step) {
  for_each_element(step, [&](double a, double b, double) -> double {
    const double sign = std::signbit(a) != std::signbit(b) ? -1 : 1;
    if (step.has("abs")) a = std::abs(a), b = std::abs(b);
    if (step.has("NaN") && std::isunordered(a, b)) return NAN;
    const bool a_is_less = a < b || (a == b && std::signbit(a));
    const double result = std::isnan(a) ? b : std::isnan(b) || a_is_less != is_max ? a : b;
    return step.has("xorsign") ? std::copysign(result, sign) : result;
  });
}

void copy_sign(Step& step) {
  const uint64_t sign = 1ULL << (step.type().bits - 1);
  step.set((step.get(1) & sign) | (step.get(2) & ~sign));
}

double sum(double a, double b, double) { return a + b; }
double difference(double a, double b, double) { return a - b; }
double product(double a, double b, double) { return a * b; }
double fused(double a, double b, double c) { return std::fma(a, b, c); }
double quotient(double a, double b, double) { return a / b; }
double reciprocal(double a, double, double) { return 1 / a; }
double root(double a, double, double) { return std::sqrt(a); }

constexpr std::string_view all = "f16 f16x2 bf16 bf16x2 f32 f64", wide = "f32 f64";
constexpr std::string_view roundings = "rn rz rm rp ftz sat relu approx full";
constexpr std::string_view approximate = "approx ftz";

constexpr Form floating_table[] = {
    {"add", all, roundings, 1, 3, 3, exact<sum>},
    {"sub", all, roundings, 1, 3, 3, exact<difference>},
    {"mul", all, roundings, 1, 3, 3, exact<product>},
    {"fma", all, roundings, 1, 4, 4, exact<fused>},
    {"mad", wide, roundings, 1, 4, 4, exact<fused>},
    {"div", wide, roundings, 1, 3, 3, exact<quotient>},
    {"rcp", wide, roundings, 1, 2, 2, exact<reciprocal>},
    {"sqrt", wide, roundings, 1, 2, 2, exact<root>},
    {"abs", all, "ftz", 1, 2, 2, unary<+[](double x) { return std::abs(x); }>},
    {"neg", all, "ftz", 1, 2, 2, unary<+[](double x) { return -x; }>},
    {"min", all, "ftz NaN xorsign abs", 1, 3, 3, extreme<false>},
    {"max", all, "ftz NaN xorsign abs", 1, 3, 3, extreme<true>},
    {"copysign", wide, "", 1, 3, 3, copy_sign},
    {"rsqrt", wide, approximate, 1, 2, 2, unary<+[](double x) { return 1 / std::sqrt(x); }>},
    {"sin", "f32", approximate, 1, 2, 2, unary<+[](double x) { return std::sin(x); }>},
    {"cos", "f32", approximate, 1, 2, 2, unary<+[](double x) { return std::cos(x); }>},
    {"lg2", "f32", approximate, 1, 2, 2, unary<+[](double x) { return std::log2(x); }>},
    {"ex2", all, approximate, 1, 2, 2, unary<+[](double x) { return std::exp2(x); }>},
    {"tanh", all, approximate, 1, 2, 2, unary<+[](double x) { return std::tanh(x); }>},
};

}  // namespace

std::span<const Form> floating_forms() { return floating_table; }

}  // namespace kj::emulator::interpreter
