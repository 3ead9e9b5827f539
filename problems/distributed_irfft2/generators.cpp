// distributed_irfft2's inputs. README.md says what each fill looks for.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "distributed_irfft2.hpp"

namespace distributed_irfft2 {
namespace {

using Index = std::int64_t;
using Complex = std::complex<double>;

// In the order of fills().
enum class Fill : std::uint8_t { bell, edges, sparse, smooth, flat, planted };

Complex bell(kj::Noise noise, Index place) {
  return {noise.bell(2 * place), noise.bell(2 * place + 1)};
}

// The fills whose values depend on where in its plane an element lies.
class Pattern {
 public:
  Pattern(const kj::Case& item, Fill fill, kj::Noise noise)
      : x_(&item.inputs[0].spec),
        transform_(transform_of(item)),
        outermost_first_(x_->rank()),
        fill_(fill),
        noise_(noise),
        per_plane_(noise.stream(1)),
        chosen_(noise.stream(2)) {
    std::iota(outermost_first_.begin(), outermost_first_.end(), 0);
    std::erase_if(outermost_first_,
                  [&](auto d) { return x_->shape[d] < 2 || x_->strides[d] == 0; });
    std::ranges::stable_sort(outermost_first_, std::greater{},
                             [&](auto d) { return x_->strides[d]; });
  }

  Complex operator()(Index place) const {
    const Site site = locate(place);
    if (fill_ != Fill::planted) return value(fill_, site, place);
    const std::uint64_t drawn = per_plane_.bits(site.plane);
    if (site.plane > 0 && drawn % 16 == 0) return 0;
    const auto fill = static_cast<Fill>((drawn >> 8) % static_cast<unsigned>(Fill::planted));
    return value(fill, site, place) * std::ldexp(1.0, static_cast<int>((drawn >> 32) % 101) - 50);
  }

 private:
  struct Site {
    Index plane = 0, row = 0, column = 0;
  };

  // Where elements share `place`, this is one of them.
  [[nodiscard]] Site locate(Index place) const {
    Site site;
    for (const std::size_t d : outermost_first_) {
      const Index step = std::min(place / x_->strides[d], x_->shape[d] - 1);
      place -= step * x_->strides[d];
      if (d == transform_.row_dim) {
        site.row = step;
      } else if (d == transform_.column_dim) {
        site.column = step;
      } else {
        site.plane = site.plane * x_->shape[d] + step;
      }
    }
    return site;
  }

  [[nodiscard]] Complex value(Fill fill, const Site& site, Index place) const {
    switch (fill) {
      case Fill::edges: {
        const bool on_edge = site.row == 0 || site.row == transform_.height / 2 ||
                             site.column == 0 || site.column == transform_.width / 2;
        return on_edge ? bell(noise_, place) : 0;
      }
      case Fill::sparse:
        return chosen_.below(place, transform_.rows * transform_.columns / 4 + 1) == 0
                   ? bell(noise_, place)
                   : 0;
      case Fill::smooth: {
        const Index distance =
            std::min(site.row, std::abs(transform_.height - site.row)) + site.column;
        return bell(noise_, place) / static_cast<double>(1 + distance * distance);
      }
      case Fill::flat: return bell(chosen_, site.plane);
      default: return bell(noise_, place);
    }
  }

  const kj::TensorSpec* x_;
  Transform transform_;
  std::vector<std::size_t> outermost_first_;
  Fill fill_;
  kj::Noise noise_, per_plane_, chosen_;
};

}  // namespace

std::vector<std::string> fills() {
  return {"bell", "edges", "sparse", "smooth", "flat", "planted"};
}

kj::WindowReader generator(const kj::Case& item, kj::Noise content) {
  const std::vector<std::string> names = fills();
  const bool is_varied = item.inputs[0].fill == "varied";
  const auto fill =
      is_varied ? Fill::bell
                : static_cast<Fill>(std::ranges::find(names, item.inputs[0].fill) - names.begin());
  return [&x = item.inputs[0].spec, fill, is_varied, content,
          pattern = Pattern(item, fill, content)](int /*input*/, kj::Dims origin,
                                                  const kj::Tensor& window) {
    kj::dispatch(complex_types, x.dtype, [&]<class T>() {
      if (is_varied) {
        const kj::Variation variation = kj::Variation::draw(content);
        kj::generate_window(window.view<T>(), x, origin, [=](Index i) {
          const Complex plain = bell(content, i);
          return Complex(variation(plain.real()), variation(plain.imag()));
        });
      } else if (fill == Fill::bell) {
        kj::generate_window(window.view<T>(), x, origin, [=](Index i) { return bell(content, i); });
      } else {
        kj::generate_window(window.view<T>(), x, origin, std::cref(pattern));
      }
    });
  };
}

}  // namespace distributed_irfft2
