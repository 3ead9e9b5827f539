#include "engine/verify/precision.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/system/interrupt.hpp"
#include "kjudge/generate.hpp"

namespace kj {
namespace {

// A real rounding is about 0.4 of a disturbance, and a kernel may round once more on the way. With
// eight trials, such an error passes 12 times their spread in about one element of 10^7.
constexpr int disturbed_trials = limits::precision_copies - 1;
constexpr double spreads = 12;
constexpr double roundings_of_result = 4;
// Where the operands' rounding is all of an answer, a bound that allowed for it would allow zeros.
constexpr double most_share_of_answer = 0.25;
constexpr std::int64_t sampled_elements = 16;
constexpr std::int64_t least_telling_elements = 4;

struct Precision {
  int bits;  // Of the significand.
  double smallest_normal;

  [[nodiscard]] double roundoff() const { return std::ldexp(1.0, -bits); }

  [[nodiscard]] double rounded(double value) const {
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    return std::ldexp(std::nearbyint(std::ldexp(fraction, bits)), exponent - bits);
  }

  // By a function of the value, as rounding is, so that ties stay ties and a symmetric matrix so.
  [[nodiscard]] double disturbed(double value, int trial) const {
    if (value == 0) return value;
    const double size = std::abs(value);
    const double unit = std::sqrt(3.0) *
                        (2 * Noise(0).stream(trial).uniform(std::bit_cast<std::int64_t>(size)) - 1);
    return value + std::copysign(1.0, value) * unit * roundoff() *
                       std::min(std::max(size, smallest_normal), size / roundoff() / 2);
  }
};

Precision precision_named(const std::string& name) {
  return {name == "bf16" ? 8 : 11, name == "fp16" ? 0x1p-14 : 0x1p-126};
}

bool is_finer(DType dtype, Precision precision) {
  return (is_floating(dtype) || is_complex(dtype)) && epsilon(dtype) < 2 * precision.roundoff();
}

template <class Change>
Disturbance on_finer_inputs(Precision precision, Change change) {
  const auto part = [=](double value) { return std::isfinite(value) ? change(value) : value; };
  return [=](const Tensor& tensor) {
    if (!is_finer(tensor.dtype, precision)) return;
    dispatch(all_types, tensor.dtype, [&]<class T>() {
      for_each_run(tensor, {}, [&](const Run& run) {
        for (std::int64_t i = 0; i < run.length; ++i) {
          T& element = tensor.view<T>().data[run.offset + i * run.stride];
          if constexpr (is_complex(dtype_of<T>)) {
            element = T(std::complex(part(element.real()), part(element.imag())));
          } else {
            element = static_cast<T>(part(static_cast<double>(element)));
          }
        }
      });
    });
  };
}

// Disturbed inputs may leave the problem's domain, as a matrix that is barely definite does.
template <class Step>
auto unless_refused(const Step& step) -> std::optional<decltype(step())> {
  try {
    return step();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

bool is_number(const Expected& expected) {
  return expected.rule == Expected::Rule::within && std::isfinite(std::abs(expected.value));
}

std::optional<Expected> number_from(const Reference& reference, int output, Dims position) {
  const auto found =
      reference ? unless_refused([&] { return reference(output, position); }) : std::nullopt;
  return found && is_number(*found) ? found : std::nullopt;
}

// The largest of a few elements. Nothing if they are all exact. Infinite if there are so few that
// all may have cancelled by chance.
std::optional<double> typical_size(const Reference& reference, int output, const Box& region) {
  const std::int64_t count = element_count(region.shape);
  std::optional<double> largest;
  for (std::int64_t i = 0; i < std::min(count, sampled_elements); ++i) {
    std::int64_t index = count <= sampled_elements ? i : Noise(0).below(i, count);
    Shape position = region.origin;
    for (std::size_t d = position.size(); d-- > 0; index /= region.shape[d])
      position[d] += index % region.shape[d];
    const Expected expected = reference(output, position);
    if (expected.rule != Expected::Rule::exact)
      largest = std::max(largest.value_or(0), is_number(expected) ? std::abs(expected.value) : 0);
  }
  return largest && count < least_telling_elements ? HUGE_VAL : largest;
}

// Only its values are of use.
Reference on_disturbed_copy(const Problem& problem, const Case& item, Tensors inputs,
                            const Disturbance& disturb) {
  struct Copies {
    std::vector<std::vector<std::byte>> memory;
    std::vector<Tensor> tensors;
  };
  const auto copies = std::make_shared<Copies>();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TensorSpec& spec = item.inputs[i].spec;
    std::byte* data =
        copies->memory.emplace_back(inputs[i].bytes(), inputs[i].bytes() + spec.span_bytes())
            .data();
    // As one row, so that elements which share an address are changed once.
    const TensorSpec row = contiguous(spec.dtype, {spec.span_bytes() / element_bytes(spec.dtype)});
    disturb(row.over(data));
    copies->tensors.push_back(spec.over(data));
  }
  return [copies,
          reference =
              problem.verifier
                  ? problem.verifier->references(item, copies->tensors, "", Effort::quick).plain
                  : problem.reference(item, copies->tensors)](int output, Dims position) {
    return reference(output, position);
  };
}

struct Widening {
  Precision precision;
  Reference plain, rounded{};
  std::vector<Reference> trials{};
  std::vector<double> sizes{};  // Of each output.

  [[nodiscard]] Expected around(Expected centre, const Expected& undisturbed, int output,
                                Dims position) const {
    if (!is_number(centre) || !is_number(undisturbed)) return undisturbed;
    double spread = 0, count = 0;
    for (const Reference& trial : trials) {
      if (const auto moved = number_from(trial, output, position)) {
        spread = std::hypot(spread, std::abs(moved->value - undisturbed.value));
        ++count;
      }
    }
    const double size = std::abs(undisturbed.value);
    centre.bound =
        undisturbed.bound + std::min(spreads * spread / std::sqrt(std::max(count, 1.0)) +
                                         roundings_of_result * precision.roundoff() * size,
                                     most_share_of_answer * std::max(size, sizes[output]));
    return centre;
  }
};

}  // namespace

References under_precision(Reference plain, const Task& task, std::span<const Box> regions,
                           const std::function<Reference(const Disturbance&)>& reference_after) {
  const Precision precision = precision_named(task.precision);
  const auto is_rounded = [&](const TensorSpec& spec) { return is_finer(spec.dtype, precision); };
  if (task.precision.empty() || (std::ranges::none_of(task.input_specs(), is_rounded) &&
                                 std::ranges::none_of(task.outputs, is_rounded)))
    return {std::move(plain)};
  auto widening = std::make_shared<Widening>(Widening{precision, plain});
  bool is_exact = true;
  for (int output = 0; output < std::ssize(regions); ++output) {
    const std::optional<double> size = typical_size(plain, output, regions[output]);
    widening->sizes.push_back(size.value_or(0));
    is_exact = is_exact && !size;
  }
  if (is_exact) return {std::move(plain)};
  const auto after = [&](const auto& change) {
    return unless_refused([&] { return reference_after(on_finer_inputs(precision, change)); })
        .value_or(nullptr);
  };
  widening->rounded = after([=](double value) { return precision.rounded(value); });
  for (int trial = 0; trial < disturbed_trials; ++trial)
    widening->trials.push_back(
        after([=](double value) { return precision.disturbed(value, trial); }));
  return {[widening](int output, Dims position) {
            const Expected undisturbed = widening->plain(output, position);
            return widening->around(undisturbed, undisturbed, output, position);
          },
          [widening](int output, Dims position) {
            const Expected undisturbed = widening->plain(output, position);
            return widening->around(
                number_from(widening->rounded, output, position).value_or(undisturbed), undisturbed,
                output, position);
          }};
}

References references_for(const Task& task, const Case& item, Tensors inputs, Effort effort) {
  const std::shared_ptr<Verifier>& verifier = task.problem->verifier;
  if (verifier && (task.precision.empty() || verifier->method() != Verifier::Method::tolerances))
    return verifier->references(item, inputs, task.precision, effort);
  if (task.precision.empty()) return {task.problem->reference(item, inputs)};
  std::vector<Box> wholes;
  wholes.reserve(task.outputs.size());
  for (const TensorSpec& output : task.outputs)
    wholes.push_back({Shape(output.rank(), 0), output.shape});
  return under_precision(task.problem->reference(item, inputs), task, wholes,
                         [&](const Disturbance& disturb) {
                           return on_disturbed_copy(*task.problem, item, inputs, disturb);
                         });
}

Reference on_rounded_inputs(const Task& task, const Case& item, Tensors inputs,
                            const std::string& name) {
  const Precision precision = precision_named(name);
  if (std::ranges::none_of(inputs,
                           [&](const Tensor& input) { return is_finer(input.dtype, precision); }))
    return nullptr;
  const Disturbance round =
      on_finer_inputs(precision, [=](double value) { return precision.rounded(value); });
  return unless_refused([&] { return on_disturbed_copy(*task.problem, item, inputs, round); })
      .value_or(nullptr);
}

}  // namespace kj
