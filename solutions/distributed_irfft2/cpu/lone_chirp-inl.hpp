// Bluestein's algorithm on one long line. A first stage, whose radix is the number of lanes, splits
// the convolution into a shorter one for each lane, and a last stage joins those.
#if defined(IRFFT2_LONE_CHIRP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_LONE_CHIRP_INL
#undef IRFFT2_LONE_CHIRP_INL
#else
#define IRFFT2_LONE_CHIRP_INL
#endif

#include <vector>

#include "convolution-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

template <class T>
class LoneChirpFft {
  static constexpr std::size_t radix = lanes<T>;
  using Square = Points<T, radix>;

 public:
  explicit LoneChirpFft(Index length)
      : length_(length),
        convolution_(convolution_length(length, std::max<Index>(lanes<T> * lanes<T>, 16)) /
                     lanes<T>),
        parts_(convolution_.length() / lanes<T>),
        chirp_(divide_up(length, lanes<T>)),
        twiddles_(parts_ * (lanes<T> - 1)) {
    const Index padded = convolution_.length() * lanes<T>;
    for (Index q = 0; q < convolution_.length(); ++q) {
      for (Index t = 1; t < lanes<T>; ++t) {
        twiddles_[q / lanes<T> * (lanes<T> - 1) + t - 1].put(q % lanes<T>, root<T>(t * q, padded));
      }
    }
    const std::vector<std::complex<T>> factors = chirp<T>(length);
    std::vector<Element<T>> filter(padded / lanes<T>);
    for (Index n = 0; n < length; ++n) {
      chirp_[n / lanes<T>].put(n % lanes<T>, factors[n]);
      for (const Index l : {n, (padded - n) % padded}) {
        filter[l / lanes<T>].put(l % lanes<T>, std::conj(factors[n]));
      }
    }
    std::vector<Element<T>> work(places());
    for (Index part = 0; part < parts_; ++part) {
      Square v{};
      for (std::size_t j = 0; j < radix; ++j) v[j] = filter[j * parts_ + part].get();
      split(v, part, work.data());
    }
    convolution_.set_filter(work.data(), 1 / static_cast<double>(padded));
  }

  [[nodiscard]] Index places() const { return convolution_.places(); }

  // The line lies within the first half of the convolution.
  HWY_NOINLINE void run(const SplitLine<T> line, Element<T>* work) const {
    const Index vectors = std::ssize(chirp_);
    line.set(length_, zero<T>());
    for (Index part = 0; part < parts_; ++part) {
      Square v{};
#pragma GCC unroll 8
      for (std::size_t j = 0; j < radix; ++j) {
        const Index n = j * parts_ + part;
        v[j] = j < radix / 2 && n < vectors ? times(line.get(n * lanes<T>), chirp_[n]) : zero<T>();
      }
      split(v, part, work);
    }
    Prefetcher nothing;
    convolution_.run(work, nothing);
    for (Index part = 0; part < parts_; ++part) {
      const Square v = join(work, part);
#pragma GCC unroll 4
      for (std::size_t j = 0; j < radix / 2; ++j) {
        const Index n = j * parts_ + part;
        if (n < vectors) line.set(n * lanes<T>, times(conjugate(v[j]), chirp_[n]));
      }
    }
  }

 private:
  template <class Row>
  static HWY_INLINE Square transposed(const Row& row) {
    Square v{};
#pragma GCC unroll 2
    for (Index lane = 0; lane < lanes<T>; lane += tile_width<T>) {
      const auto re = load_transposed<T>([&](Index i) { return &row(i).re[lane]; });
      const auto im = load_transposed<T>([&](Index i) { return &row(i).im[lane]; });
      for (Index t = 0; t < tile_width<T>; ++t) v[lane + t] = {re[t], im[t]};
    }
    return v;
  }

  HWY_INLINE void twiddle(Square& v, Index part) const {
    const Element<T>* const factors = &twiddles_[part * (lanes<T> - 1)];
#pragma GCC unroll 8
    for (std::size_t t = 1; t < radix; ++t) v[t] = times(v[t], factors[t - 1]);
  }

  HWY_INLINE void split(Square& v, Index part, Element<T>* work) const {
    butterfly(v);
    twiddle(v, part);
    std::array<Element<T>, radix> rows;
    for (std::size_t t = 0; t < radix; ++t) rows[t].set(v[t]);
    v = transposed([&](Index t) -> const Element<T>& { return rows[t]; });
    const std::int32_t* const place = convolution_.place() + part * lanes<T>;
    for (std::size_t i = 0; i < radix; ++i) work[place[i]].set(v[i]);
  }

  HWY_INLINE Square join(const Element<T>* work, Index part) const {
    const std::int32_t* const place = convolution_.place() + part * lanes<T>;
    Square v = transposed([&](Index i) -> const Element<T>& { return work[place[i]]; });
    twiddle(v, part);
    butterfly(v);
    return v;
  }

  Index length_;
  Convolution<T, Element<T>> convolution_;
  Index parts_;  // The vectors between a butterfly's inputs.
  std::vector<Element<T>> chirp_, twiddles_;
};

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
