// cdist_backward's inputs. README.md says what each fill looks for.
#include <algorithm>
#include <cmath>
#include <kjudge/generate.hpp>
#include <kjudge/parallel.hpp>
#include <numeric>

#include "cdist_backward.hpp"

namespace cdist_backward {
namespace {

// In the order of fills(), and then those of timed rounds.
enum class Fill : std::uint8_t { bell, planted, sparse, ties, far, tiny, huge, varied, rare };

Fill fill_of(const kj::Input& input) {
  std::vector<std::string> names = fills();
  names.insert(names.end(), {"varied", "rare"});
  const auto found = std::ranges::find(names, input.fill);
  return found == names.end() ? Fill::bell : static_cast<Fill>(found - names.begin());
}

/// How far, as a power of two, a distance may lie from 1 if its (p - 1)-th power is to stay
/// within `float_bits` binary places of 1, or eight times that in float64.
int distance_bits(const kj::Case& item, int float_bits) {
  const double p = item.attrs.real("p");
  const int bits = item.inputs[0].spec.dtype == kj::DType::float32 ? float_bits : 8 * float_bits;
  return static_cast<int>(std::isinf(p) || p <= 2 ? bits : bits / (p - 1));
}

/// The coordinates of both sets of points. Every difference is 0 or lies between `step` and
/// `highest - lowest`, times `scale`: that is what keeps d^(p-1) a normal number.
class Coordinates {
 public:
  explicit Coordinates(const kj::Case& item)
      : fill_(fill_of(item.inputs[x1_input])), m_(item.inputs[x1_input].spec.size(-1)) {
    if (fill_ == Fill::bell) fill_ = fill_of(item.inputs[x2_input]);
    const bool is_single = item.inputs[0].spec.dtype == kj::DType::float32;
    const int bits = distance_bits(item, 60);
    // Varied coordinates are shifted by 4, which must be exact.
    const int finest = is_varied() ? (is_single ? 20 : 49) : (is_single ? 30 : 60);
    step_ = std::ldexp(1.0, -std::min(bits, finest));
    lowest_ = bits < 3 ? -1 : -4;
    highest_ = lowest_ + std::ldexp(1.0, std::min(bits, 3));
    far_ = is_single ? 0x1p12 : 0x1p32;
    if (fill_ == Fill::tiny) scale_ = std::ldexp(1.0, -distance_bits(item, 30));
    if (fill_ == Fill::huge) scale_ = std::ldexp(1.0, distance_bits(item, 30));
    // A distance is up to (coordinates that differ)^(1/p) times the largest difference.
    const double p = item.attrs.real("p");
    if (p > 0 && p < 1) {
      varying_ = static_cast<Index>(std::exp2(std::min(p * distance_bits(item, 40), 62.0)));
    }
  }

  [[nodiscard]] bool is_varied() const { return fill_ >= Fill::varied; }

  /// `own` differs between the two sets of points; `shared` does not.
  [[nodiscard]] double at(kj::Noise own, kj::Noise shared, Index index) const {
    const Index k = index % m_;
    if (k >= varying_) return scale_;
    Fill kind = fill_;
    // One point that both sets hold many times.
    if ((fill_ == Fill::planted || fill_ == Fill::rare) &&
        own.below(-1 - index / m_, fill_ == Fill::rare ? 64 : 16) == 0) {
      own = shared;
      index = k;
    }
    if (fill_ == Fill::planted) kind = k % 4 == 3 ? Fill::bell : Fill::ties;
    double value = own.bell(index);
    if (kind == Fill::ties) value = 2 * static_cast<double>(own.below(index, 4) - 2);
    if (kind == Fill::far) value /= 16;
    value = std::clamp(std::floor(value / step_) * step_, lowest_, highest_);
    return (kind == Fill::far ? far_ + value : value) * scale_;
  }

 private:
  Fill fill_;
  Index m_;
  Index varying_ = std::numeric_limits<Index>::max();
  double step_, lowest_, highest_, far_, scale_ = 1;
};

template <class T>
void fill_grad(const kj::View<T>& grad, Fill fill, kj::Noise noise) {
  if (fill != Fill::planted && fill != Fill::sparse) {
    const double scale = fill == Fill::tiny ? 0x1p-10 : fill == Fill::huge ? 0x1p10 : 1;
    const kj::Variation variation =
        fill >= Fill::varied ? kj::Variation::draw(noise) : kj::Variation{scale};
    kj::generate_quickly(grad, [=](Index index) { return variation(noise.bell(index)); });
    return;
  }
  // About 32 terms in the longest sum, and half of its last 32, which remainder loops handle.
  const Index r1 = grad.size(-2);
  const Index r2 = grad.size(-1);
  const double density = std::min(0.5, 32 / static_cast<double>(std::max(r1, r2)));
  kj::generate(grad, [=, chance = noise.stream(0)](Index index) {
    const Index from_end = r2 >= r1 ? r2 - index % r2 : r1 - index / r2 % r1;
    return chance.uniform(index) < (from_end <= 32 ? 0.5 : density) ? noise.bell(index) : 0;
  });
}

template <class T>
Points read(const kj::View<T>& x) {
  Points points{{x.shape.begin(), x.shape.end()}, std::vector<double>(x.count())};
  for (Index first = 0; first < x.count(); first += x.size(-1)) {
    const T* point = &x.flat(first);
    for (Index k = 0; k < x.size(-1); ++k) points.values[first + k] = point[k * x.stride(-1)];
  }
  return points;
}

/// Sets each matrix of `to` to that of `from`, with its rows and columns reordered, shifted and
/// scaled.
template <class T>
void write(const kj::View<T>& to, const std::vector<double>& from, const kj::Shape& rows,
           const kj::Shape& columns, kj::Variation variation) {
  if (to.count() == 0) return;
  const Index height = to.size(-2);
  const Index width = to.size(-1);
  const Index stride = to.stride(-1);
  const Index count = to.count() / width;
  const bool shares_elements = kj::may_overlap(to) || std::ranges::count(to.strides, 0) > 0;
  kj::parallel_for(count, shares_elements ? count : (1 << 16) / width, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const double* source = &from[(row - row % height + rows[row % height]) * width];
      T* target = &to.flat(row * width);
      for (Index c = 0; c < width; ++c)
        target[c * stride] = static_cast<T>(variation(source[columns[c]]));
    }
  });
}

kj::Shape in_order(Index count) {
  kj::Shape order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

class Inputs {
 public:
  Inputs(const kj::Case& item, kj::Noise fixed) : item_(item), fixed_(fixed), coordinates_(item) {}

  template <class T>
  void generate(kj::Noise content, kj::Tensors inputs) {
    if (!is_given(grad_input)) {
      fill_grad(inputs[grad_input].view<T>(), fill_of(item_.inputs[grad_input]), content.stream(0));
    }
    if (is_given(dist_input)) {
      fill_points<T>(content, inputs, {});
    } else if (is_worth_shuffling()) {
      if (dist_.empty()) derive<T>(fixed_, inputs, {});
      shuffle<T>(kj::Random(content.stream(4)), inputs);
    } else {
      if (dist_.empty() || !is_given(x1_input) || !is_given(x2_input))
        derive<T>(content, inputs,
                  coordinates_.is_varied() ? exact_variation(kj::Random(content.stream(4)))
                                           : kj::Variation{});
      const auto dist = inputs[dist_input].view<T>();
      write(dist, dist_, in_order(dist.size(-2)), in_order(dist.size(-1)), {});
    }
  }

 private:
  [[nodiscard]] bool is_given(Operand operand) const { return item_.inputs[operand].is_given(); }

  /// Whether distances are costly to derive, and the points are ours to reorder.
  [[nodiscard]] bool is_worth_shuffling() const {
    constexpr Index cheap_terms = 1 << 15;
    const auto is_free = [&](Operand operand) {
      const kj::TensorSpec& x = item_.inputs[operand].spec;
      return !is_given(operand) && !kj::may_overlap({x.shape, x.strides});
    };
    const Index m = item_.inputs[x1_input].spec.size(-1);
    return m > 0 && item_.inputs[dist_input].spec.count() > cheap_terms / m && is_free(x1_input) &&
           is_free(x2_input);
  }

  template <class T>
  void fill_points(kj::Noise noise, kj::Tensors inputs, kj::Variation variation) const {
    for (const Operand operand : {x1_input, x2_input}) {
      if (is_given(operand)) continue;
      kj::generate(inputs[operand].view<T>(),
                   [this, variation, own = noise.stream(operand), shared = noise.stream(3)](
                       Index index) { return variation(coordinates_.at(own, shared, index)); });
    }
  }

  /// The points are read back from the tensors, so given values and shared elements count.
  template <class T>
  void derive(kj::Noise noise, kj::Tensors inputs, kj::Variation variation) {
    fill_points<T>(noise, inputs, variation);
    x1_ = read(inputs[x1_input].view<T>());
    x2_ = read(inputs[x2_input].view<T>());
    const kj::Tensor& dist = inputs[dist_input];
    dist_ =
        distances(x1_, x2_, dist.shape.first(dist.rank() - 2), item_.attrs.real("p"), dist.dtype);
    for (double& value : dist_) value = static_cast<T>(value);
  }

  /// One that changes every distance by a power of two, exactly.
  [[nodiscard]] kj::Variation exact_variation(kj::Random random) const {
    const int bits = std::min(distance_bits(item_, 8), 4);
    // Never upwards: a distance that was cut off at the largest finite value must stay finite.
    const double scale = std::ldexp(1.0, -static_cast<int>(random.between(0, bits)));
    const double sign = random.chance(0.5) ? 1 : -1;
    return {sign * scale, coordinates_.is_varied() && random.chance(0.5) ? 4.0 : 0.0};
  }

  /// Reordering points and coordinates keeps the distances exact.
  template <class T>
  void shuffle(kj::Random random, kj::Tensors inputs) const {
    const kj::Shape rows1 = random.permutation(inputs[x1_input].size(-2));
    const kj::Shape rows2 = random.permutation(inputs[x2_input].size(-2));
    const kj::Shape columns = random.permutation(inputs[x1_input].size(-1));
    const kj::Variation variation = exact_variation(random);
    write(inputs[x1_input].view<T>(), x1_.values, rows1, columns, variation);
    write(inputs[x2_input].view<T>(), x2_.values, rows2, columns, variation);
    write(inputs[dist_input].view<T>(), dist_, rows1, rows2,
          {item_.attrs.real("p") == 0 ? 1 : std::abs(variation.scale)});
  }

  const kj::Case& item_;
  kj::Noise fixed_;
  Coordinates coordinates_;
  Points x1_, x2_;
  std::vector<double> dist_;
};

}  // namespace

std::vector<std::string> fills() {
  return {"bell", "planted", "sparse", "ties", "far", "tiny", "huge"};
}

kj::Generator generator(const kj::Case& item, kj::Noise fixed) {
  return [state = std::make_shared<Inputs>(item, fixed)](kj::Noise content, kj::Tensors inputs) {
    kj::dispatch(kj::float_types, inputs[0].dtype,
                 [&]<class T>() { state->generate<T>(content, inputs); });
  };
}

}  // namespace cdist_backward
