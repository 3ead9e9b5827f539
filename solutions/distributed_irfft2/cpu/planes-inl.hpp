// The whole transform of small planes, with one plane in each lane: along the columns, then along
// the rows, two real ones as one complex.
#if defined(IRFFT2_PLANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_PLANES_INL
#undef IRFFT2_PLANES_INL
#else
#define IRFFT2_PLANES_INL
#endif

#include "distributed_irfft2/plan.hpp"
#include "fft-inl.hpp"
#include "passes.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

template <class T>
class VectorPlanePass final : public PlanePass<T> {
  using Complex = std::complex<T>;

 public:
  explicit VectorPlanePass(const Geometry& geometry)
      : g_(geometry),
        down_(g_.height),
        along_(g_.width),
        column_places_(down_.places() | 1),
        lines_start_(g_.columns * column_places_),
        places_(lines_start_ + divide_up(g_.height, 2) * along_.places()),
        work_(places_ * g_.threads) {
    for (Index k = 0; k < g_.height; ++k) {
      for (Index l = 0; l < g_.columns; ++l) {
        input_place_.push_back(
            static_cast<std::int32_t>(l * column_places_ + down_.input_place()[k]));
      }
    }
    for (int rank = 0; rank < g_.ranks; ++rank) {
      const kj::Slice columns = g_.columns_of(rank);
      input_sizes_.push_back(g_.rows_of(rank).size * g_.columns);
      output_sizes_.push_back(g_.height * columns.size);
      for (Index m = 0; m < g_.height; ++m) {
        for (Index n = columns.begin; n < columns.end(); ++n) {
          const Index place = lines_start_ + m / 2 * along_.places() + along_.output_place()[n];
          output_offset_.push_back(static_cast<std::int32_t>((2 * place + m % 2) * lanes<T>));
        }
      }
    }
  }

  void run(kj::Slice planes, std::span<const Complex* const> spectra, std::span<T* const> results,
           int thread) const override {
    Element<T>* const work = &work_[thread * places_];
    for (Index first = planes.begin; first < planes.end(); first += lanes<T>) {
      // Lanes that are left over repeat the last plane, down to its stores.
      Numbers bundle;
      for (Index i = 0; i < lanes<T>; ++i) bundle[i] = std::min(first + i, planes.end() - 1);
      Index n = 0;
      for (int rank = 0; rank < g_.ranks; n += input_sizes_[rank++]) {
        load(spectra[rank], bundle, std::span(input_place_).subspan(n, input_sizes_[rank]), work);
      }
      for (; n < std::ssize(input_place_); ++n) work[input_place_[n]].set(zero<T>());
      transform(work);
      n = 0;
      for (int rank = 0; rank < g_.ranks; n += output_sizes_[rank++]) {
        store(work, std::span(output_offset_).subspan(n, output_sizes_[rank]), bundle,
              results[rank]);
      }
    }
  }

 private:
  using Numbers = std::array<Index, lanes<T>>;

  HWY_NOINLINE static void load(const Complex* planes, const Numbers& bundle, Places places,
                                Element<T>* work) {
    constexpr Index per_tile = tile_width<T> / 2;
    const Index count = std::ssize(places);
    std::array<const T*, lanes<T>> from;
    for (Index i = 0; i < lanes<T>; ++i) {
      from[i] = reinterpret_cast<const T*>(planes + bundle[i] * count);
    }
    Index n = 0;
    for (; n + per_tile <= count; n += per_tile) {
      const auto tile = load_transposed<T>([&](Index i) { return from[i] + 2 * n; });
      for (Index t = 0; t < per_tile; ++t) work[places[n + t]].set({tile[2 * t], tile[2 * t + 1]});
    }
    for (Index i = 0; i < lanes<T> && n < count; ++i) {
      work[places[n]].re[i] = from[i][2 * n];
      work[places[n]].im[i] = from[i][2 * n + 1];
    }
  }

  void transform(Element<T>* work) const {
    Prefetcher nothing;
    for (Index l = 0; l < g_.columns; ++l) down_.run(work + l * column_places_, nothing);
    for (Index m = 0; m < g_.height; m += 2) {
      Element<T>* const line = work + lines_start_ + m / 2 * along_.places();
      join_rows(work + down_.output_place()[m],
                work + down_.output_place()[std::min(m + 1, g_.height - 1)], line);
      along_.run(line, nothing);
    }
  }

  // The full spectrum of a + ib, from the half spectra of the real rows a and b.
  HWY_INLINE void join_rows(const Element<T>* a, const Element<T>* b, Element<T>* line) const {
    const std::int32_t* const place = along_.input_place();
    const Vector<T> scale = splat<T>(g_.scale);
    const Index width = g_.width;
    const Index columns = g_.columns;
    const Index stride = column_places_;
    for (Index l = columns; l <= std::min(width - columns, width - 1); ++l) {
      line[place[l]].set(zero<T>());
    }
    for (Index l = 0; l < columns; ++l) {
      const Lanes<T> first = scaled(scale, a[l * stride].get());
      const Lanes<T> second = scaled(scale, b[l * stride].get());
      if (l == 0 || 2 * l == width) {
        line[place[l]].set({first.re, second.re});
      } else {
        line[place[l]].set(plus_i(first, second));
        line[place[width - l]].set({hn::Add(first.re, second.im), hn::Sub(second.re, first.im)});
      }
    }
  }

  HWY_NOINLINE static void store(const Element<T>* work, Places offsets, const Numbers& bundle,
                                 T* planes) {
    const T* const numbers = reinterpret_cast<const T*>(work);
    const Index count = std::ssize(offsets);
    if (count < lanes<T>) {
      for (Index i = 0; i < lanes<T>; ++i) {
        for (Index n = 0; n < count; ++n) planes[bundle[i] * count + n] = numbers[offsets[n] + i];
      }
      return;
    }
    for (Index i = 0; i < lanes<T>; i += tile_width<T>) {
      std::array<T*, tile_width<T>> to;
      for (Index t = 0; t < tile_width<T>; ++t) to[t] = planes + bundle[i + t] * count;
      for (Index next = 0; next < count; next += lanes<T>) {
        const Index n = std::min(next, count - lanes<T>);
        const auto tile = load_transposed<T>([&](Index j) { return numbers + offsets[n + j] + i; });
        for (Index t = 0; t < tile_width<T>; ++t) hn::StoreU(tile[t], Tag<T>(), to[t] + n);
      }
    }
  }

  const Geometry& g_;
  Fft<T> down_, along_;
  // A thread's work holds the columns of the spectrum, then a line for every two rows.
  Index column_places_;  // Odd, which spreads a row over the cache's sets.
  Index lines_start_, places_;
  Buffer<Element<T>> work_;
  // For each element of a plane, in the order of the messages.
  std::vector<std::int32_t> input_place_, output_offset_;
  std::vector<Index> input_sizes_, output_sizes_;  // A plane's elements, by rank.
};

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
