// An inverse FFT of any length, with a line in each lane.
#if defined(IRFFT2_FFT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_FFT_INL
#undef IRFFT2_FFT_INL
#else
#define IRFFT2_FFT_INL
#endif

#include <optional>
#include <vector>

#include "convolution-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

/// Bluestein's algorithm: 2ln = l² + n² - (n - l)², so the transform is a convolution between two
/// chirps.
template <class T>
class ChirpFft {
 public:
  explicit ChirpFft(Index length)
      : chirp_(chirp<T>(length)), convolution_(convolution_length(length, 16)) {
    const Index padded = convolution_.length();
    std::vector<Element<T>> work(places());
    for (Index n = 0; n < length; ++n) {
      for (const Index l : {n, (padded - n) % padded})
        work[place()[l]].put(0, std::conj(chirp_[n]));
    }
    convolution_.set_filter(work.data(), 1 / static_cast<double>(padded));
  }

  [[nodiscard]] Index places() const { return convolution_.places(); }
  [[nodiscard]] const std::int32_t* place() const { return convolution_.place(); }

  HWY_NOINLINE void run(Element<T>* work, Prefetcher& prefetcher) const {
    const std::int32_t* const at = place();
    const Index length = std::ssize(chirp_);
    for (Index l = 0; l < length; ++l) work[at[l]].set(times(work[at[l]].get(), chirp_[l]));
    for (Index l = length; l < convolution_.length(); ++l) work[at[l]].set(zero<T>());
    convolution_.run(work, prefetcher);
    for (Index n = 0; n < length; ++n) {
      work[at[n]].set(times(conjugate(work[at[n]].get()), chirp_[n]));
    }
  }

 private:
  std::vector<std::complex<T>> chirp_;
  Convolution<T, std::complex<T>> convolution_;
};

/// Put input l at `work[input_place()[l]]`, run, and find output n at `work[output_place()[n]]`.
template <class T>
class Fft {
 public:
  explicit Fft(Index length) {
    if (has_large_prime(length)) {
      chirped_.emplace(length);
    } else {
      direct_.emplace(length);
    }
  }

  /// The elements that `work` must have.
  [[nodiscard]] Index places() const { return chirped_ ? chirped_->places() : direct_->places; }
  [[nodiscard]] const std::int32_t* input_place() const {
    return chirped_ ? chirped_->place() : direct_->input_place.data();
  }
  [[nodiscard]] const std::int32_t* output_place() const {
    return chirped_ ? chirped_->place() : direct_->output_place.data();
  }

  void run(Element<T>* work, Prefetcher& prefetcher) const {
    if (chirped_) {
      chirped_->run(work, prefetcher);
    } else {
      run_stages<T>(direct_->stages, work, direct_->output_place, prefetcher);
    }
  }

 private:
  std::optional<MixedRadix<T>> direct_;
  std::optional<ChirpFft<T>> chirped_;
};

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
