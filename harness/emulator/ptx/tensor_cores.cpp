#include "emulator/ptx/tensor_cores.hpp"

#include <cmath>
#include <string>

#include "emulator/runtime/fault.hpp"

namespace kj::emulator::interpreter {

void fail_partial_warp(const char* name) {
  fail_kernel(Cause::wrong_mask, cudaErrorIllegalInstruction,
              std::string(name) + " needs all 32 lanes of the warp");
}

double add_products(const Type& type, double sum, const double* a, const double* b,
                    std::size_t count) {
  const bool is_double = type.format == f64;
  for (std::size_t i = 0; i < count; ++i)
    sum = is_double ? std::fma(a[i], b[i], sum) : sum + a[i] * b[i];
  return sum;
}

uint64_t accumulated_bits(const Type& type, double sum, bool saturates) {
  if (saturates && std::isnan(sum)) sum = 0;
  if (type.is_floating()) return encode(type.format, sum, Rounding::nearest_even, saturates);
  if (saturates) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
  return low_bits(static_cast<int64_t>(sum), 32);
}

}  // namespace kj::emulator::interpreter
