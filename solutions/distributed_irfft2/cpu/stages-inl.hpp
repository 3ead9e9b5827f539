// The stages of an FFT, on as many lines at once as a vector has lanes. Lanes never meet, so there
// are no shuffles, and each twiddle is loaded once for all of them.
#if defined(IRFFT2_STAGES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_STAGES_INL
#undef IRFFT2_STAGES_INL
#else
#define IRFFT2_STAGES_INL
#endif

#include <span>

#include "butterflies-inl.hpp"
#include "fft_plan.hpp"
#include "prefetcher.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

/// The places of the outputs that one stage is to make, in order.
using Places = std::span<const std::int32_t>;

/// A stage with its twiddles after its butterflies is the transpose of one with them before.
enum class Twiddles : std::uint8_t { none, before, after };

template <class T, std::size_t radix, Twiddles when>
HWY_NOINLINE void run_fixed_stage(const Stage<T>& stage, Element<T>* work, Places places,
                                  Prefetcher& shared) {
  Prefetcher prefetcher = shared;
  const Index length = when == Twiddles::none ? 1 : stage.length;
  const Index stride = when == Twiddles::none ? 1 : stage.stride;
  const std::complex<T>* const twiddles = stage.twiddles.data();
  for (std::size_t first = 0; first < places.size(); first += radix * length) {
    for (Index q = 0; q < length; ++q) {
      Element<T>* const at = work + places[first + q];
      Points<T, radix> v{};
      v[0] = at->get();
#pragma GCC unroll 10
      for (std::size_t j = 1; j < radix; ++j) {
        v[j] = at[j * stride].get();
        if constexpr (when == Twiddles::before)
          v[j] = times(v[j], twiddles[q * (radix - 1) + j - 1]);
      }
      butterfly(v);
      at->set(v[0]);
#pragma GCC unroll 10
      for (std::size_t j = 1; j < radix; ++j) {
        if constexpr (when == Twiddles::after)
          v[j] = times(v[j], twiddles[q * (radix - 1) + j - 1]);
        at[j * stride].set(v[j]);
      }
      prefetcher.step<(2 * radix + 2) / 3>();
    }
  }
  shared = prefetcher;
}

/// Elements j and radix - j share their cosines and sines, and so do outputs t and radix - t.
template <class T>
HWY_NOINLINE void run_prime_stage(const Stage<T>& stage, Element<T>* work, Places places,
                                  Prefetcher& prefetcher) {
  const Index radix = stage.radix;
  const Index stride = stage.stride;
  const std::complex<T>* const roots = stage.roots.data();
  Points<T, largest_prime_radix / 2 + 1> sums{};
  Points<T, largest_prime_radix / 2 + 1> differences{};
  for (std::size_t first = 0; first < places.size(); first += radix * stage.length) {
    for (Index q = 0; q < stage.length; ++q) {
      Element<T>* const at = work + places[first + q];
      const std::complex<T>* const twiddles = &stage.twiddles[q * (radix - 1)];
      const Lanes<T> head = at->get();
      Lanes<T> total = head;
      for (Index j = 1; j <= radix / 2; ++j) {
        const Lanes<T> low = times(at[j * stride].get(), twiddles[j - 1]);
        const Lanes<T> high = times(at[(radix - j) * stride].get(), twiddles[radix - j - 1]);
        sums[j] = plus(low, high);
        differences[j] = minus(low, high);
        total = plus(total, sums[j]);
      }
      at->set(total);
      for (Index t = 1; t <= radix / 2; ++t) {
        Lanes<T> even = head;
        Lanes<T> odd = zero<T>();
        Index turns = 0;
        for (Index j = 1; j <= radix / 2; ++j) {
          turns += turns + t < radix ? t : t - radix;
          even = plus_scaled(even, hn::Set(Tag<T>(), roots[turns].real()), sums[j]);
          odd = plus_scaled(odd, hn::Set(Tag<T>(), roots[turns].imag()), differences[j]);
        }
        at[t * stride].set(plus_i(even, odd));
        at[(radix - t) * stride].set(minus_i(even, odd));
        prefetcher.step<1>();
      }
    }
  }
}

/// Only a fixed radix can have its twiddles after.
template <Twiddles when, class T, std::size_t choice = 0>
HWY_INLINE void run_stage(const Stage<T>& stage, Element<T>* work, Places places,
                          Prefetcher& prefetcher) {
  if constexpr (choice == fixed_radices.size()) {
    HWY_ASSERT(when == Twiddles::before);
    run_prime_stage(stage, work, places, prefetcher);
  } else if (stage.radix != fixed_radices[choice]) {
    run_stage<when, T, choice + 1>(stage, work, places, prefetcher);
  } else if (stage.length == 1) {
    run_fixed_stage<T, fixed_radices[choice], Twiddles::none>(stage, work, places, prefetcher);
  } else {
    run_fixed_stage<T, fixed_radices[choice], when>(stage, work, places, prefetcher);
  }
}

/// A transform goes depth first, until it fits the first-level cache.
template <class T>
bool is_cached(Places places) {
  return places.size() * sizeof(Element<T>) <= std::size_t{24} << 10;
}

template <class T>
void run_stages(std::span<const Stage<T>> stages, Element<T>* work, Places places,
                Prefetcher& prefetcher) {
  if (!is_cached<T>(places)) {
    const auto part = static_cast<std::size_t>(stages.back().length);
    for (std::size_t first = 0; first < places.size(); first += part) {
      run_stages(stages.first(stages.size() - 1), work, places.subspan(first, part), prefetcher);
    }
    stages = stages.last(1);
  }
  for (const Stage<T>& stage : stages) run_stage<Twiddles::before>(stage, work, places, prefetcher);
}

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
