// mvn_log_prob's inputs. README.md says what each fill looks for.
#include <algorithm>
#include <array>
#include <cmath>
#include <kjudge/generate.hpp>
#include <limits>

#include "algebra.hpp"

namespace mvn_log_prob {
namespace {

enum class Fill : std::uint8_t {
  bell,
  planted,
  sparse,
  far,
  huge,
  tiny,
  mixed_units,
  correlated,
  varied,
  rare
};
constexpr std::array fill_names{"bell", "planted",     "sparse",     "far",    "huge",
                                "tiny", "mixed_units", "correlated", "varied", "rare"};

// What the three inputs of one call agree on.
struct Setting {
  Fill fill;
  Param param;
  Index n;
  bool is_double;
  kj::Noise shared;
  kj::Variation variation = fill >= Fill::varied ? kj::Variation::draw(shared) : kj::Variation{};

  // The unit in which each coordinate is measured.
  [[nodiscard]] Vector units() const {
    const int widest = is_double ? 300 : 36;
    Vector units(n, std::abs(variation.scale));
    for (Index i = 0; i < n; ++i) {
      if (fill == Fill::huge) units[i] = std::ldexp(1.3, widest);
      if (fill == Fill::tiny) units[i] = std::ldexp(1.3, -widest);
      if (fill == Fill::mixed_units || fill == Fill::planted) {
        units[i] = std::ldexp(1.3, static_cast<int>(shared.below(i, widest + 1)) - widest / 2);
      }
    }
    return units;
  }

  // Where the samples of coordinate i lie, in its units.
  [[nodiscard]] double centre(Index i) const {
    if (fill != Fill::far && fill != Fill::planted) return 0;
    return shared.bell(n + i) * (is_double ? 0x1p36 : 0x1p14);
  }

  // For `correlated`: how far the coordinates of a sample stray from each other.
  [[nodiscard]] double spread() const { return is_double ? 0x1p-14 : 0x1p-6; }

  // For `sparse`: whether `index` is among the few that are drawn from each n.
  [[nodiscard]] bool is_picked(kj::Noise noise, Index index) const {
    return noise.below(index, n + 2) < 2;
  }
};

// Coordinate i of a sample or a mean, in its units.
double coordinate(const Setting& setting, bool is_value, kj::Noise noise, Index point, Index i) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double bell = noise.bell(point * setting.n + i);
  const kj::Noise other = noise.stream(1);
  switch (setting.fill) {
    case Fill::sparse:
      // So large that these few coordinates outweigh the normalising constant.
      return is_value && setting.is_picked(other, point * setting.n + i) ? 256 * bell : 0;
    case Fill::correlated:
      // Most points lie along the distribution's long axis, where the solve cancels.
      if (is_value && point % 4 == 3) return bell;
      return other.bell(point) + setting.spread() * bell;
    case Fill::planted:
      if (is_value && other.below(2 * point, 8) == 0 &&
          other.below(2 * point + 1, setting.n) == i) {
        return std::array{infinity, -infinity, std::numeric_limits<double>::quiet_NaN()}[point % 3];
      }
      [[fallthrough]];
    default: return setting.centre(i) + bell;
  }
}

// Entry (i, j), j <= i, of a well-conditioned matrix, whether taken as triangular or as symmetric:
// the part off the diagonal has a norm of about 0.6, and the diagonal is at least 1.
double tame_entry(const Setting& setting, kj::Noise noise, Index i, Index j) {
  const Index n = setting.n;
  const double uniform = noise.uniform(i * n + j);
  if (i == j) return 1 + uniform;
  if (setting.fill != Fill::sparse) return (uniform - 0.5) / std::sqrt(static_cast<double>(n));
  // Pairs of coordinates are coupled, so the factor and its inverse are as sparse as the matrix.
  return (i + j) % n == noise.below(-1, n) ? uniform - 0.5 : 0;
}

// Entry (i, j), j <= i, of one matrix, before units.
double entry(const Setting& setting, kj::Noise noise, Index i, Index j) {
  if (setting.fill != Fill::correlated) return tame_entry(setting, noise, i, j);
  const double spread = setting.spread();
  if (setting.param == Param::scale_tril) {
    return (j == 0 ? 1 : 0) + spread * tame_entry(setting, noise, i, j);
  }
  if (setting.param == Param::covariance) {
    return 1 + spread * spread * tame_entry(setting, noise, i, j);
  }
  const double across_axis = (i == j ? 1 : 0) - 1 / static_cast<double>(setting.n);
  return across_axis / (spread * spread) + tame_entry(setting, noise, i, j);
}

template <class T>
void plant_rarely(const kj::View<T>& points, kj::Noise noise) {
  using Limits = std::numeric_limits<T>;
  if (points.count() == 0) return;
  kj::Random random(noise);
  for (Index i = 0; i <= std::min(points.count() / 1024, points.count() / points.size(-1) / 8);
       ++i) {
    const T value = random.pick({Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
    points.flat(random.below(points.count())) = value;
  }
}

template <class T>
void fill_points(const kj::View<T>& points, const Setting& setting, bool is_value,
                 kj::Noise noise) {
  if (setting.fill == Fill::bell || setting.fill >= Fill::varied) {
    kj::generate_quickly(points, [noise, variation = setting.variation](Index index) {
      return variation(noise.bell(index));
    });
    if (setting.fill == Fill::rare && is_value) plant_rarely(points, noise.stream(1));
    return;
  }
  const Vector units = setting.units();
  kj::generate(points, [&](Index index) {
    const Index i = index % setting.n;
    return units[i] * coordinate(setting, is_value, noise, index / setting.n, i);
  });
}

template <class T>
void fill_matrices(const kj::View<T>& matrices, const Setting& setting, kj::Noise noise) {
  const Vector units = setting.units();
  kj::generate(matrices, [&, n = setting.n](Index index) {
    const Index j = index % n;
    const Index i = index / n % n;
    if (setting.param == Param::scale_tril && j > i) return 0.0;
    const kj::Noise own(noise.bits(index - i * n - j));
    const double plain = entry(setting, own, std::max(i, j), std::min(i, j));
    if (setting.param == Param::scale_tril) return plain * units[i];
    const double both = units[i] * units[j];
    return setting.param == Param::covariance ? plain * both : plain / both;
  });
}

}  // namespace

std::vector<std::string> fills() {
  return {fill_names.begin(), fill_names.begin() + static_cast<int>(Fill::varied)};
}

kj::Generator generator(const kj::Case& item, kj::Noise /*fixed*/) {
  return [&item](kj::Noise content, kj::Tensors inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (item.inputs[i].is_given()) continue;
      const auto fill = std::ranges::find(fill_names, item.inputs[i].fill) - fill_names.begin();
      const Setting setting{static_cast<Fill>(fill), param_of(item), inputs[i].size(-1),
                            inputs[i].dtype == kj::DType::float64, content.stream(inputs.size())};
      kj::dispatch(kj::float_types, inputs[i].dtype, [&]<class T>() {
        if (i == 2) {
          fill_matrices(inputs[i].view<T>(), setting, content.stream(i));
        } else {
          fill_points(inputs[i].view<T>(), setting, i == 0, content.stream(i));
        }
      });
    }
  };
}

}  // namespace mvn_log_prob
