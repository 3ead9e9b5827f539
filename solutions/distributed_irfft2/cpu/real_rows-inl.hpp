// One long real row from its half spectrum. An even length takes a complex transform of half that
// length, whose real and imaginary parts are the even and the odd outputs.
#if defined(IRFFT2_REAL_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_REAL_ROWS_INL
#undef IRFFT2_REAL_ROWS_INL
#else
#define IRFFT2_REAL_ROWS_INL
#endif

#include "distributed_irfft2/plan.hpp"
#include "lone_fft-inl.hpp"
#include "passes.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

template <class T>
class VectorRealRowPass final : public RealRowPass<T> {
  using Complex = std::complex<T>;
  static_assert(RealRowPass<T>::shortest >= 2 * LoneFft<T>::shortest);

 public:
  explicit VectorRealRowPass(const Geometry& geometry)
      : width_(geometry.width),
        half_(width_ / 2),
        scale_(static_cast<T>(geometry.scale)),
        fft_(width_ % 2 == 0 ? half_ : width_),
        work_(fft_.places() * geometry.threads) {
    for (Index l = 0; l < half_ && width_ % 2 == 0; ++l) {
      const Complex factor = root<T>(l, width_);
      cosines_.push_back(factor.real());
      sines_.push_back(factor.imag());
    }
  }

  void run(const Complex* spectrum, T* row, int thread) const override {
    Element<T>* const work = &work_[thread * fft_.places()];
    const SplitLine<T> line = fft_.line(work);
    if (width_ % 2 == 0) {
      fold(spectrum, line);
      fft_.run(work);
      for (Index next = 0; next < half_; next += lanes<T>) {
        const Index n = std::min(next, half_ - lanes<T>);
        hn::StoreInterleaved2(line.get(n).re, line.get(n).im, Tag<T>(), row + 2 * n);
      }
    } else {
      mirror(spectrum, line);
      fft_.run(work);
      std::copy_n(line.re, width_, row);
    }
  }

 private:
  // With a = X[l] and b = conj X[W/2 - l], element l is (a + b) + i exp(2πi l / W) (a - b).
  HWY_NOINLINE void fold(const Complex* spectrum, const SplitLine<T> to) const {
    constexpr Tag<T> d;
    for (Index next = 0; next < half_; next += lanes<T>) {
      const Index l = std::min(next, half_ - lanes<T>);
      const Lanes<T> a = load_scaled(spectrum + l, scale_);
      const Lanes<T> b = mirrored(load_scaled(spectrum + half_ - l - lanes<T> + 1, scale_));
      const Lanes<T> factor{hn::LoadU(d, &cosines_[l]), hn::LoadU(d, &sines_[l])};
      to.set(l, plus_i(plus(a, b), times(minus(a, b), factor)));
    }
    const T first = scale_ * spectrum[0].real();
    const T last = scale_ * spectrum[half_].real();
    to.put(0, first + last, first - last);
  }

  HWY_NOINLINE void mirror(const Complex* spectrum, const SplitLine<T> to) const {
    to.put(0, scale_ * spectrum[0].real(), 0);
    for (Index next = 1; next <= half_; next += lanes<T>) {
      const Index l = std::min(next, half_ + 1 - lanes<T>);
      const Lanes<T> values = load_scaled(spectrum + l, scale_);
      to.set(l, values);
      to.set(width_ - l - lanes<T> + 1, mirrored(values));
    }
  }

  Index width_, half_;
  T scale_;
  LoneFft<T> fft_;
  Buffer<Element<T>> work_;
  std::vector<T> cosines_, sines_;
};

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
