// The two passes for a step with too few lines to fill the lanes. They take one line at a time.
#if defined(IRFFT2_LONE_PASSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_LONE_PASSES_INL
#undef IRFFT2_LONE_PASSES_INL
#else
#define IRFFT2_LONE_PASSES_INL
#endif

#include "lone_fft-inl.hpp"
#include "passes.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

template <class T>
class LoneRowPass {
 public:
  explicit LoneRowPass(const Geometry& geometry) : g_(geometry), fft_(geometry.width) {}

  [[nodiscard]] Index places() const { return fft_.places(); }

  void run(std::span<const Line<T>> lines, std::span<const Block<T>> blocks,
           Prefetcher& /*prefetcher*/, Element<T>* work) const {
    for (const Line<T>& line : lines) {
      load_spectrum(line, fft_.line(work));
      fft_.run(work);
      for (const Block<T>& block : blocks) store(fft_.line(work), line, block);
    }
  }

 private:
  HWY_NOINLINE void load_spectrum(const Line<T>& line, const SplitLine<T> to) const {
    const Index width = g_.width;
    const auto scale = static_cast<T>(g_.scale);
    const Index paired = std::min(g_.columns, divide_up(width, 2));
    Index l = 1;
    for (; l + lanes<T> <= paired; l += lanes<T>) {
      to.set(l, load_scaled(line.front + l, scale));
      to.set(width - l - lanes<T> + 1, mirrored(load_scaled(line.mirror + l, scale)));
    }
    for (; l < paired; ++l) {
      to.put(l, scale * line.front[l].real(), scale * line.front[l].imag());
      to.put(width - l, scale * line.mirror[l].real(), -scale * line.mirror[l].imag());
    }
    for (l = paired; l <= std::min(width - paired, width - 1); ++l) to.put(l, 0, 0);
    // Columns 0 and W/2 are their own mirror images.
    for (const Index own : {Index{0}, width % 2 == 0 ? width / 2 : 0}) {
      if (own >= g_.columns) continue;
      const std::complex<T> sum = scale * line.front[own] + scale * std::conj(line.mirror[own]);
      to.put(own, sum.real() / 2, sum.imag() / 2);
    }
  }

  HWY_NOINLINE static void store(const SplitLine<T> from, const Line<T>& line,
                                 const Block<T> block) {
    constexpr Index half = panel_lanes<T>;
    for (Index n = 0; n < block.panels() * 2 * half; n += lanes<T>) {
      T* const to = block.entry(line.plane, n / (2 * half), line.pair) + (n & half) * 2;
      SplitLine<T>{to, to + half}.set(n % half, from.get(block.columns.begin + n));
    }
    const Index count = block.spare_lanes();
    const Index run = block.planes * count;
    T* const to = block.spare_entry(line.pair) + line.plane * count;
    for (Index n = 0; n < 2 * count; ++n) {
      const Index column = block.columns.end() - block.spare_columns() + n;
      const bool is_padding = n == block.spare_columns();
      SplitLine<T>{to, to + run}.put(n < count ? n : n - count + 2 * run,
                                     is_padding ? 0 : from.re[column],
                                     is_padding ? 0 : from.im[column]);
    }
  }

  const Geometry& g_;
  LoneFft<T> fft_;
};

/// For blocks that have only spare columns. A task is one of their lanes.
template <class T>
class LoneColumnPass {
 public:
  explicit LoneColumnPass(const Geometry& geometry) : g_(geometry), fft_(geometry.height) {}

  [[nodiscard]] Index places() const { return fft_.places(); }
  [[nodiscard]] Index tasks(const Block<T>& block) const {
    return block.planes * block.spare_lanes();
  }

  void run(Index task, std::span<const Block<T>> blocks, const Result<T>& result,
           Element<T>* work) const {
    const Block<T>& shape = blocks[0];
    const SplitLine<T> line = fft_.line(work);
    for (const Block<T>& block : blocks) {
      load(block.spare_entry(0) + task, tasks(shape), block.pairs, line);
    }
    fft_.run(work);
    const Index count = shape.spare_lanes();
    const Index column = task % count;
    T* const a = result.data + result.plane_offsets[task / count] + column * g_.y.column_stride;
    store(line.re, a);
    if (column + count < shape.columns.size) store(line.im, a + count * g_.y.column_stride);
  }

 private:
  // As in ColumnPass: columns a and b become a + ib, and rows k and H - k are conjugates.
  HWY_NOINLINE void load(const T* entry, Index run, kj::Slice pairs, const SplitLine<T> to) const {
    const Index height = g_.height;
    for (Index k = pairs.begin; k < pairs.end(); ++k, entry += 4 * run) {
      const std::complex<T> a(entry[0], entry[run]);
      const std::complex<T> b(entry[2 * run], entry[3 * run]);
      if (k > 0) {
        to.put(k, a.real() - b.imag(), a.imag() + b.real());
        to.put(height - k, a.real() + b.imag(), b.real() - a.imag());
        continue;
      }
      to.put(0, a.real(), b.real());
      if (height % 2 == 0) to.put(height / 2, a.imag(), b.imag());
    }
  }

  void store(const T* from, T* to) const {
    const Index stride = g_.y.row_stride;
    if (stride == 1) {
      std::copy_n(from, g_.height, to);
      return;
    }
    for (Index m = 0; m < g_.height; ++m) to[m * stride] = from[m];
  }

  const Geometry& g_;
  LoneFft<T> fft_;
};

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
