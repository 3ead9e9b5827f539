#include "catalog/selection/validate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/system/errors.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/machine.hpp"
#include "model/tensors/elements.hpp"
#include "model/tensors/error_ratio.hpp"
#include "model/tensors/inputs.hpp"

namespace kj {
namespace {

bool agrees(const Expected& expected, const ExpectedTensor& written, std::int64_t index) {
  const DType dtype = written.spec.dtype;
  const std::byte* rounded = written.rounded->data() + index * element_bytes(dtype);
  if (expected.rule != Expected::Rule::exact && !written.precise.empty())
    return error_ratio(expected, written.precise[index]) <= 1;
  if (error_ratio(expected, dtype, rounded) <= 1) return true;
  // Text cannot carry a NaN's sign and payload.
  return is_floating(dtype) && std::isnan(read_number(dtype, rounded).real()) &&
         std::isnan(read_number(dtype, expected.bits.data()).real());
}

void hold_reference_to_expect(const Task& task, const Reference& reference) {
  for (int output = 0; output < std::ssize(task.expect); ++output) {
    const ExpectedTensor& written = task.expect[output];
    const TensorSpec& spec = written.spec;
    Shape position(spec.rank(), 0);
    for (std::int64_t index = 0; index < spec.count(); ++index, kj::advance(position, spec.shape)) {
      throw_if_interrupted();
      const Expected expected = reference(output, position);
      if (agrees(expected, written, index)) continue;
      throw InvalidCase(fmt::format(
          "expect {} disagrees with the reference: element {} is given as {}, but the reference "
          "has {}{}",
          output, to_string(position),
          element_text(spec.dtype, written.rounded->data() + index * element_bytes(spec.dtype)),
          expected_text(expected, spec.dtype),
          expected.bound > 0 ? fmt::format(" with a bound of {:.3g}", expected.bound) : ""));
    }
  }
}

void validate(const Task& task, std::uint64_t seed) {
  if (task.problem->distribution && !task.has_given_input()) return;  // It is never held whole.
  if (const std::int64_t available = available_memory_bytes(); task.needed_bytes() > available) {
    throw InvalidCase(fmt::format(
        "the case is too large: it needs {} of memory, and the limit is the {} available",
        bytes_text(task.needed_bytes()), bytes_text(available)));
  }
  if (!task.has_given_input()) return;
  const Buffers inputs(TensorRole::input, task.input_specs(), 1, Alignment::aligned);
  InputMaker(task, seed).fill(inputs, 1, "validate");
  if (task.problem->validate_values) task.problem->validate_values(task.item, inputs.tensors(0));
  if (!task.expect.empty())
    hold_reference_to_expect(task, task.problem->reference(task.item, inputs.tensors(0)));
}

}  // namespace

void validate_case(const Task& task, std::uint64_t seed) {
  try {
    validate(task, seed);
  } catch (const InvalidCase& error) {
    throw UsageError(fmt::format("{}:{}: {}", task.file, task.line, error.what()));
  }
}

}  // namespace kj
