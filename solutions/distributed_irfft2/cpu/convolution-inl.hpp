// A cyclic convolution in each lane, in place. The way there runs the FFT's stages transposed,
// which leaves the spectrum in just the order that the way back wants. So each part of it is made,
// filtered and unmade while it is in the cache.
#if defined(IRFFT2_CONVOLUTION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_CONVOLUTION_INL
#undef IRFFT2_CONVOLUTION_INL
#else
#define IRFFT2_CONVOLUTION_INL
#endif

#include <vector>

#include "stages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

/// `Factor` is std::complex<T> if all lanes have one filter, and Element<T> if each has its own.
template <class T, class Factor>
class Convolution {
 public:
  /// `length` has no prime factor above 5.
  explicit Convolution(Index length) : plan_(length) {}

  [[nodiscard]] Index length() const { return plan_.length; }
  [[nodiscard]] Index places() const { return plan_.places; }
  /// Of each input and each output.
  [[nodiscard]] const std::int32_t* place() const { return plan_.output_place.data(); }

  /// Takes what is to be convolved with from `work`, and spoils that. A shared filter is in lane 0.
  void set_filter(Element<T>* work, double scale) {
    Prefetcher nothing;
    transform(plan_.stages, work, plan_.output_place, nothing);
    filter_.reserve(plan_.length);
    for (const std::int32_t at : plan_.output_place) {
      work[at].set(scaled(splat<T>(scale), work[at].get()));
      if constexpr (std::is_same_v<Factor, Element<T>>) {
        filter_.push_back(work[at]);
      } else {
        filter_.emplace_back(work[at].re[0], work[at].im[0]);
      }
    }
  }

  /// Leaves the conjugate of the convolution, times the length and the filter's scale.
  void run(Element<T>* work, Prefetcher& prefetcher) const {
    run_part(plan_.stages, work, plan_.output_place, filter_.data(), prefetcher);
  }

 private:
  using Stages = std::span<const Stage<T>>;

  static void transform(Stages stages, Element<T>* work, Places places, Prefetcher& prefetcher) {
    for (std::size_t s = stages.size(); s-- > 0;) {
      run_stage<Twiddles::after>(stages[s], work, places, prefetcher);
    }
  }

  static void run_part(Stages stages, Element<T>* work, Places places, const Factor* filter,
                       Prefetcher& prefetcher) {
    const Stages own = is_cached<T>(places) ? stages : stages.last(1);
    transform(own, work, places, prefetcher);
    if (is_cached<T>(places)) {
      for (const std::int32_t at : places)
        work[at].set(conjugate(times(work[at].get(), *filter++)));
    } else {
      const auto part = static_cast<std::size_t>(stages.back().length);
      for (std::size_t first = 0; first < places.size(); first += part) {
        run_part(stages.first(stages.size() - 1), work, places.subspan(first, part), filter + first,
                 prefetcher);
      }
    }
    for (const Stage<T>& stage : own) run_stage<Twiddles::before>(stage, work, places, prefetcher);
  }

  MixedRadix<T> plan_;
  std::vector<Factor> filter_;  // In the order of the places.
};

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
