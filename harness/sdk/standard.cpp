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
  rare_special
};

constexpr std::int64_t elsewhere = std::int64_t{1} << 40;
constexpr std::array specials{std::numeric_limits<double>::quiet_NaN(), HUGE_VAL, -HUGE_VAL};

double rare_value(StandardFill fill, Noise noise, Variation variation, std::int64_t index,
                  std::int64_t count) {
  const double plain = variation(noise.bell(index));
  const std::int64_t draw =
      noise.below(index + elsewhere, 3 * std::clamp<std::int64_t>(count / 4, 8, 1024));
  if (draw >= 3 || fill == StandardFill::varied) return plain;
  if (fill == StandardFill::rare_special) return specials[draw];
  if (fill == StandardFill::rare_large) return 100 * noise.bell(index);
  return std::array{0.0, variation(3.5), variation(-3.5)}[draw];
}

double standard_value(StandardFill fill, Noise noise, Variation variation, std::int64_t index,
                      std::int64_t count) {
  const double bell = noise.bell(index);
  switch (fill) {
    case StandardFill::normal: return bell;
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

template <class T>
void fill_standard(const View<T>& tensor, StandardFill fill, Noise noise) {
  const std::int64_t count = tensor.count();
  const Variation variation =
      fill == StandardFill::normal ? Variation{} : Variation::draw_inside(noise);
  if constexpr (std::is_floating_point_v<T>) {
    if (fill == StandardFill::normal || fill == StandardFill::varied)
      return generate_quickly(tensor,
                              [=](std::int64_t index) { return variation(noise.bell(index)); });
  }
  generate(tensor, [=](std::int64_t index) -> T {
    const double value = standard_value(fill, noise, variation, index, count);
    if constexpr (is_complex(dtype_of<T>)) {
      return T(std::complex(value, standard_value(fill, noise, variation, index + count, count)));
    } else if constexpr (std::is_same_v<T, bool>) {
      return value > 0;
    } else if constexpr (std::is_integral_v<T>) {
      const double scaled = fill == StandardFill::ties ? value : std::floor(16 * value);
      const double whole = std::isnan(scaled) ? 0 : std::clamp(scaled, -127.0, 127.0);
      return static_cast<T>(std::is_signed_v<T> ? whole : std::abs(whole));
    } else {
      return static_cast<T>(value);
    }
  });
}

}  // namespace

std::vector<std::string> standard_fills() {
  return {"normal",  "ties",   "sparse",    "uniform",    "large",
          "special", "varied", "rare_ties", "rare_large", "rare_special"};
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
      dispatch(all_types, inputs[i].dtype,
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
