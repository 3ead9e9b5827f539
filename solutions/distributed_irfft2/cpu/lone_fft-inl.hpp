// An inverse FFT of one long line that still fills the lanes.
#if defined(IRFFT2_LONE_FFT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_LONE_FFT_INL
#undef IRFFT2_LONE_FFT_INL
#else
#define IRFFT2_LONE_FFT_INL
#endif

#include <optional>

#include "fft-inl.hpp"
#include "lone_chirp-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

/// Deals the line into a few strands, one to a lane, and transforms those. The last stage joins the
/// strands, with neighbouring outputs in its lanes.
template <class T>
class StrandFft {
 public:
  explicit StrandFft(Index length)
      : strands_(strand_count(length, lanes<T>)),
        points_(length / strands_),
        along_(points_),
        across_(strands_),
        twiddles_(divide_up(points_, lanes<T>) * strands_) {
    for (Index n = 0; n < std::ssize(twiddles_); ++n) {
      for (Index i = 0; i < lanes<T>; ++i) {
        twiddles_[n].put(i, root<T>(n % strands_ * (start(n / strands_) + i), length));
      }
    }
  }

  [[nodiscard]] Index places() const { return bundles() * along_.places() + across_.places(); }

  HWY_NOINLINE void run(const SplitLine<T> line, Element<T>* work) const {
    Prefetcher nothing;
    for (Index bundle = 0; bundle < bundles(); ++bundle) {
      Element<T>* const strand = work + bundle * along_.places();
      const std::int32_t* const place = along_.input_place();
      for (Index l = 0; l < points_; ++l) {
        strand[place[l]].set(line.get(l * strands_ + bundle * lanes<T>));
      }
      along_.run(strand, nothing);
    }
    Element<T>* const joint = work + bundles() * along_.places();
    for (Index part = 0; part < divide_up(points_, lanes<T>); ++part) {
      turn(work, part, joint);
      across_.run(joint, nothing);
      for (Index n = 0; n < strands_; ++n) {
        line.set(n * points_ + start(part), joint[across_.output_place()[n]].get());
      }
    }
  }

 private:
  [[nodiscard]] Index bundles() const { return divide_up(strands_, lanes<T>); }
  /// The last vector of points overlaps the one before it.
  [[nodiscard]] Index start(Index part) const {
    return std::min(part * lanes<T>, points_ - lanes<T>);
  }

  /// Transposes a vector of points of every strand, and applies the twiddles.
  HWY_INLINE void turn(const Element<T>* work, Index part, Element<T>* joint) const {
    const std::int32_t* const place = along_.output_place() + start(part);
    const Element<T>* const twiddles = &twiddles_[part * strands_];
    for (Index first = 0; first < strands_; first += tile_width<T>) {
      const Element<T>* const from = work + first / lanes<T> * along_.places();
      const Index lane = first % lanes<T>;
      const auto re = load_transposed<T>([&](Index i) { return &from[place[i]].re[lane]; });
      const auto im = load_transposed<T>([&](Index i) { return &from[place[i]].im[lane]; });
      for (Index t = 0; t < tile_width<T> && first + t < strands_; ++t) {
        joint[across_.input_place()[first + t]].set(
            times(Lanes<T>{re[t], im[t]}, twiddles[first + t]));
      }
    }
  }

  Index strands_, points_;
  Fft<T> along_, across_;
  std::vector<Element<T>> twiddles_;
};

/// Fill `line(work)`, run, and find the result in the same place.
template <class T>
class LoneFft {
 public:
  static constexpr Index shortest = 16 * lanes<T>;

  explicit LoneFft(Index length) : line_places_(divide_up(length, lanes<T>) + 1) {
    if (has_large_prime(length)) {
      chirped_.emplace(length);
    } else {
      direct_.emplace(length);
    }
  }

  [[nodiscard]] Index places() const {
    return line_places_ + (chirped_ ? chirped_->places() : direct_->places());
  }
  [[nodiscard]] SplitLine<T> line(Element<T>* work) const {
    T* const numbers = reinterpret_cast<T*>(work);
    return {numbers, numbers + line_places_ * lanes<T>};
  }

  void run(Element<T>* work) const {
    if (chirped_) {
      chirped_->run(line(work), work + line_places_);
    } else {
      direct_->run(line(work), work + line_places_);
    }
  }

 private:
  Index line_places_;
  std::optional<StrandFft<T>> direct_;
  std::optional<LoneChirpFft<T>> chirped_;
};

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
