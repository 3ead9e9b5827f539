// argmin's inputs. README.md says what each fill looks for.
#include <algorithm>
#include <cmath>
#include <kjudge/generate.hpp>
#include <limits>

#include "argmin.hpp"

namespace argmin {
namespace {

using Index = std::int64_t;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

// The lines that are reduced, in terms of the logical row-major index.
struct Lines {
  Index length, inner;

  [[nodiscard]] Index line(Index index) const {
    if (inner == 1) return index / length;
    return index / (inner * length) * inner + index % inner;
  }
  [[nodiscard]] Index step(Index index) const {
    return (inner == 1 ? index : index / inner) % length;
  }
};

Lines lines_of(const kj::Case& item) {
  const kj::TensorSpec& x = item.inputs[0].spec;
  if (!item.attrs.has("dim") || x.rank() == 0) return {x.count(), 1};
  const std::size_t dim = kj::wrap_dim(item.attrs.integer("dim"), x.rank());
  return {x.shape[dim], kj::element_count(kj::Dims(x.shape).subspan(dim + 1))};
}

// Never NaN nor the dtype's lowest value, and low values are rare: no scan can stop early.
template <class T>
T bell(kj::Noise noise, Index index, kj::Variation variation = {}) {
  const double value = variation(noise.bell(index));
  if constexpr (std::is_integral_v<T>) {
    constexpr auto low = static_cast<double>(std::numeric_limits<T>::lowest());
    constexpr auto high = static_cast<double>(std::numeric_limits<T>::max());
    return static_cast<T>((low + high) / 2 + value * ((high - low) / 7.25));
  } else {
    return static_cast<T>(value);
  }
}

// The number `steps` representable values above the positive `value`.
template <class T>
T above(T value, Index steps) {
  if constexpr (std::is_class_v<T>) {
    value.bits = static_cast<std::uint16_t>(value.bits + steps);
  } else if constexpr (std::is_integral_v<T>) {
    value = static_cast<T>(value + steps);
  } else {
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    value = std::bit_cast<T>(static_cast<Bits>(std::bit_cast<Bits>(value) + steps));
  }
  return value;
}

template <class T>
T lowest() {
  if constexpr (std::is_integral_v<T>) {
    return std::numeric_limits<T>::lowest();
  } else {
    return static_cast<T>(-infinity);
  }
}

template <class T>
T highest() {
  if constexpr (std::is_integral_v<T>) {
    return std::numeric_limits<T>::max();
  } else {
    return static_cast<T>(infinity);
  }
}

// What beats everything else: a NaN of either sign, where the dtype has one.
template <class T>
T winner(bool negative) {
  if constexpr (std::is_integral_v<T>) {
    return lowest<T>();
  } else {
    return static_cast<T>(negative ? -nan : nan);
  }
}

// Values that differ in the last place only; for floats, sometimes the denormals and both zeros.
template <class T>
T close(kj::Noise noise, Index index, bool tiny) {
  const Index steps = noise.below(index, 24);
  if constexpr (std::is_integral_v<T>) {
    return above(static_cast<T>(highest<T>() / 2), steps);
  } else {
    if (tiny && steps < 2) return static_cast<T>(steps == 0 ? 0.0 : -0.0);
    return above(static_cast<T>(tiny ? 0.0 : 1.0), steps);
  }
}

// Each line draws one kind of trouble, and two places for it.
struct Trouble {
  Trouble(std::uint64_t bits, Index line_length)
      : drawn(bits),
        length(line_length),
        first((drawn & 8) != 0
                  ? place(8)
                  : std::max<Index>(length - 1 - static_cast<Index>(drawn >> 8 & 31), 0)),
        second(place(32)) {}

  [[nodiscard]] Index place(int shift) const {
    return static_cast<Index>(static_cast<double>(drawn >> shift & 0xffffff) * 0x1p-24 *
                              static_cast<double>(length));
  }

  // What becomes of `plain`, the bell-shaped value at `step` of the line.
  template <class T>
  [[nodiscard]] T at(Index step, T plain, kj::Noise noise, Index index) const {
    if ((drawn & 7) < 5 && step != first && step != second && step != length - 1) return plain;
    switch (drawn & 7) {
      case 0: return step == length - 1 ? lowest<T>() : plain;
      case 1:
      case 2: return step == first || step == second ? lowest<T>() : plain;
      case 3: return step == first || step == second ? winner<T>(step % 2 == 0) : plain;
      case 4:
        if (step == first) return winner<T>(step % 2 == 0);
        return step == second ? lowest<T>() : plain;
      case 5: return step == first && (drawn & 16) != 0 ? plain : highest<T>();
      case 6: return step == first ? close<T>(noise, index, false) : highest<T>();
      default: return close<T>(noise, index, (drawn & 16) != 0);
    }
  }

  std::uint64_t drawn;
  Index length, first, second;
};

// Adds trouble to the bell. Every timed worker gets a round of this, so it goes by stretches that
// need no division: those along one line, and those across neighbouring lines.
template <class T>
void plant(const kj::View<T>& x, kj::Noise noise, kj::Noise per_line, const Lines lines) {
  kj::for_each_run(x, {}, [&](const kj::Run run) {
    for (Index i = 0; i < run.length;) {
      Index index = run.index + i * run.index_step;
      Index line = lines.line(index);
      Index step = lines.step(index);
      const auto put = [&](const Trouble& trouble) {
        T& element = x.data[run.offset + i++ * run.stride];
        element = trouble.at(step, element, noise, index);
        index += run.index_step;
      };
      if (run.index_step == lines.inner) {
        const Trouble trouble(per_line.bits(line), lines.length);
        for (; i < run.length && step < lines.length; ++step) put(trouble);
        continue;
      }
      const Index end = run.index_step == 1 ? (line / lines.inner + 1) * lines.inner : line + 1;
      for (; i < run.length && line < end; ++line) put({per_line.bits(line), lines.length});
    }
  });
}

// A few lines get one or two elements of trouble, or lie wholly above the middle. A look at a few
// elements finds nothing out of the ordinary.
template <class T>
void plant_rarely(const kj::View<T>& x, kj::Noise noise, kj::Variation variation,
                  const Lines lines) {
  if (x.count() == 0) return;
  kj::Random random(noise);
  const Index count = x.count() / lines.length;
  const Index troubled =
      std::max<Index>(std::min(x.count() / 2048, count / 4), std::min<Index>(count, 4));
  for (Index i = 0; i < troubled; ++i) {
    const Index line = random.below(count);
    const auto at = [&](Index step) -> T& {
      return x.flat((line / lines.inner * lines.length + step) * lines.inner + line % lines.inner);
    };
    const Index step = random.below(lines.length);
    const Index kind = random.below(16);
    if (kind < 8) {
      at(step) = winner<T>(kind % 2 == 0);
    } else if (kind < 12) {
      at(step) = at(random.below(lines.length)) = lowest<T>();
    } else if (kind < 15) {
      at(lines.length - 1) = lowest<T>();
    } else {
      const kj::Variation above{std::abs(variation.scale) / 2, 3.5};
      for (Index j = 0; j < lines.length; ++j) at(j) = bell<T>(noise, line + j * count, above);
    }
  }
}

template <class T>
void fill_bell(const kj::View<T>& x, kj::Noise noise, kj::Variation variation = {}) {
  if constexpr (std::is_same_v<T, kj::BFloat16>) {
    // Cut rather than rounded, which vectorises.
    kj::generate_quickly(
        kj::View<std::uint16_t>{x, reinterpret_cast<std::uint16_t*>(x.data)}, [=](Index i) {
          return std::bit_cast<std::uint32_t>(bell<float>(noise, i, variation)) >> 16;
        });
  } else {
    kj::generate_quickly(x, [=](Index i) { return bell<T>(noise, i, variation); });
  }
}

template <class T>
void fill(const kj::View<T>& x, const std::string& name, const Lines& lines, kj::Noise noise) {
  const kj::Noise other = noise.stream(1);
  if (name == "bell") {
    fill_bell(x, noise);
  } else if (name == "varied" || name == "rare") {
    const kj::Variation variation =
        std::is_integral_v<T> ? kj::Variation::draw_inside(noise) : kj::Variation::draw(noise);
    fill_bell(x, noise, variation);
    if (name == "rare") plant_rarely(x, other, variation, lines);
  } else if (name == "planted") {
    fill_bell(x, noise);
    plant(x, noise, other, lines);
  } else if (name == "ties") {
    kj::generate(x, [=](Index i) { return static_cast<double>(noise.below(i, 3)); });
  } else if (name == "close" || name == "tiny") {
    kj::generate(x, [=, tiny = name == "tiny"](Index i) { return close<T>(noise, i, tiny); });
  } else if (name == "extremes") {
    kj::generate(x, [=](Index i) {
      const Index drawn = other.below(i, 2 * lines.length + 4);
      if (drawn < 2) return winner<T>(drawn == 0);
      if (drawn < 5) return lowest<T>();
      return drawn % 3 == 0 ? highest<T>() : bell<T>(noise, i);
    });
  } else if (name == "falling") {
    kj::generate(x, [=](Index i) {
      return 100.0 - 100.0 * static_cast<double>(lines.step(i)) / static_cast<double>(lines.length);
    });
  } else {  // "late"
    // An odd place, which past 2^24 no float can hold.
    const Index place = std::min((std::max<Index>(lines.length - 16, 0) + other.below(0, 15)) | 1,
                                 lines.length - 1);
    kj::generate(x, [=](Index i) {
      const Index step = lines.inner == 1 && i < lines.length ? i : lines.step(i);
      return step >= place ? lowest<T>() : static_cast<T>(1.0);
    });
  }
}

}  // namespace

std::vector<std::string> fills() {
  return {"bell", "planted", "ties", "close", "tiny", "extremes", "falling", "late"};
}

kj::Generator generator(const kj::Case& item, kj::Noise /*fixed*/) {
  return [&item, lines = lines_of(item)](kj::Noise content, kj::Tensors inputs) {
    if (item.inputs[0].is_given()) return;
    kj::dispatch(kj::real_types, inputs[0].dtype, [&]<class T>() {
      fill(inputs[0].view<T>(), item.inputs[0].fill, lines, content);
    });
  };
}

}  // namespace argmin
