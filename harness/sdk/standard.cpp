#include "kjudge/standard.hpp"

#include <algorithm>

#include "kjudge/generate.hpp"

namespace kj {
namespace {

// In the order of standard_fills().
enum class StandardFill : std::uint8_t {
  normal,
  ties,
  sparse,
  uniform,
  large,
  special,
  varied,
  rare_ties,
  rare_large,
  rare_special,
  tiny,
  huge,
  offset,
  ends
};

constexpr std::int64_t elsewhere = std::int64_t{1} << 40;
constexpr std::array specials{std::numeric_limits<double>::quiet_NaN(), HUGE_VAL, -HUGE_VAL};

double rare_value(StandardFill fill, Noise noise, Variation variation, std::int64_t index,
                  std::int64_t count) {
  const double plain = variation(noise.bell(index));
  const std::int64_t draw =
      noise.below(index + elsewhere, 3 * std::clamp<std::int64_t>(count / 4, 8, 1024));
  if (draw >= 3) return plain;
  if (fill == StandardFill::rare_special) return specials[draw];
  if (fill == StandardFill::rare_large) return 100 * noise.bell(index);
  return std::array{0.0, variation(3.5), variation(-3.5)}[draw];
}

double standard_value(StandardFill fill, Noise noise, Variation variation, std::int64_t index,
                      std::int64_t count) {
  const double bell = noise.bell(index);
  switch (fill) {
    case StandardFill::ties: return static_cast<double>(noise.below(index, 5) - 2);
    case StandardFill::sparse:
      return noise.below(index + elsewhere, std::min<std::int64_t>(count / 2 + 1, 64)) == 0 ? bell
                                                                                            : 0;
    case StandardFill::uniform: return noise.uniform(index);
    case StandardFill::large: return 100 * bell;
    case StandardFill::special: break;
    default: return rare_value(fill, noise, variation, index, count);
  }
  const std::int64_t draw =
      noise.below(index + elsewhere, std::clamp<std::int64_t>(count, 8, 8192));
  return draw < 3 ? specials[draw] : bell;
}

// As far as each dtype can go while its values stay apart, and honest arithmetic stays in range.
struct Extremes {
  double tiny, huge, offset;
};

constexpr Extremes extremes_of(DType dtype) {
  switch (dtype) {
    case DType::float16: return {0x1p-7, 40, 320};  // Whose square overflows.
    case DType::bfloat16: return {0x1p-12, 100, 16};
    case DType::float32:
    case DType::complex64: return {0x1p-12, 100, 0x1p12};
    case DType::float64:
    case DType::complex128: return {0x1p-24, 1000, 0x1p26};
    default: return is_float8(dtype) ? Extremes{0x1p-4, 40, 4} : Extremes{0x1p-3, 100, 4};
  }
}

// The fills that are a scale and shift of the bell.
Variation variation_of(StandardFill fill, DType dtype, Noise noise) {
  const Extremes extremes = extremes_of(dtype);
  switch (fill) {
    case StandardFill::normal: return {};
    case StandardFill::tiny: return {extremes.tiny};
    case StandardFill::huge: return {extremes.huge};
    case StandardFill::offset: return {noise.below(-1, 2) == 0 ? 1.0 : -1.0, extremes.offset};
    default: return Variation::draw_inside(noise);
  }
}

// Along any dimension, the inner rows then have their weight in the first and last elements.
double end_weighted(Noise noise, Dims shape, std::int64_t index) {
  bool is_at_end = false;
  std::int64_t longest = 64;
  std::int64_t rest = index;
  for (std::size_t d = shape.size(); d-- > 0; rest /= shape[d]) {
    const std::int64_t place = rest % shape[d];
    is_at_end = is_at_end || (shape[d] > 1 && (place == 0 || place == shape[d] - 1));
    longest = std::max(longest, shape[d]);
  }
  if (!is_at_end) return noise.bell(index) * 8 / std::sqrt(static_cast<double>(longest));
  return (noise.below(index + elsewhere, 4) == 0 ? -1 : 1) * (8 + 8 * noise.uniform(index));
}

template <class T>
void fill_standard(const View<T>& tensor, StandardFill fill, Noise noise) {
  const std::int64_t count = tensor.count();
  const Variation variation = variation_of(fill, dtype_of<T>, noise);
  const bool is_bell = fill == StandardFill::normal || fill == StandardFill::varied ||
                       (fill >= StandardFill::tiny && fill <= StandardFill::offset);
  if constexpr (std::is_floating_point_v<T>) {
    if (is_bell)
      return generate_quickly(tensor,
                              [=](std::int64_t index) { return variation(noise.bell(index)); });
  }
  const auto value_at = [=, shape = tensor.shape](std::int64_t index) {
    if (is_bell) return variation(noise.bell(index));
    return fill == StandardFill::ends ? end_weighted(noise, shape, index)
                                      : standard_value(fill, noise, variation, index, count);
  };
  generate(tensor, [=](std::int64_t index) -> T {
    const double value = value_at(index);
    if constexpr (is_complex(dtype_of<T>)) {
      return T(std::complex(value, value_at(index + count)));
    } else if constexpr (std::is_same_v<T, bool>) {
      return value > 0;
    } else if constexpr (std::is_integral_v<T>) {
      const double scaled = fill == StandardFill::ties ? value : std::floor(16 * value);
      const double whole = std::isnan(scaled) ? 0 : std::clamp(scaled, -127.0, 127.0);
      return static_cast<T>(std::is_signed_v<T> ? whole : std::abs(whole));
    } else if constexpr (is_float8(dtype_of<T>)) {
      return T(std::isfinite(value) ? std::clamp(value, -240.0, 240.0) : value);
    } else {
      return static_cast<T>(value);
    }
  });
}

}  // namespace

std::vector<std::string> standard_fills() {
  return {"normal",    "ties",       "sparse",       "uniform", "large", "special", "varied",
          "rare_ties", "rare_large", "rare_special", "tiny",    "huge",  "offset",  "ends"};
}

void add_standard_timed_fills(Problem& problem) {
  std::vector<std::string>& planted = problem.planted_fills;
  if (planted.empty()) planted.assign(problem.fills.begin() + 1, problem.fills.end());
  if (problem.fills[0] != "normal") return;
  if (problem.varied_fill.empty()) problem.varied_fill = "varied";
  for (const std::string kind : {"ties", "large", "special"}) {
    if (std::ranges::count(planted, kind) > 0 && std::ranges::count(planted, "rare_" + kind) == 0)
      planted.insert(planted.begin(), "rare_" + kind);
  }
}

Generator standard_generator(const Case& item, Noise /*fixed*/) {
  return [&item, names = standard_fills()](Noise content, Tensors inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (item.inputs[i].is_given()) continue;
      const auto name = std::ranges::find(names, item.inputs[i].fill);
      const auto fill = static_cast<StandardFill>(name == names.end() ? 0 : name - names.begin());
      dispatch(storable_types, inputs[i].dtype,
               [&]<class T>() { fill_standard(inputs[i].view<T>(), fill, content.stream(i)); });
    }
  };
}

double number_at(const Tensor& tensor, Dims position) {
  return dispatch(real_types, tensor.dtype, [&]<class T>() {
    return static_cast<double>(tensor.view<const T>().at(position));
  });
}

}  // namespace kj
