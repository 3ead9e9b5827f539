// The second pass: transforms along the columns. Their results are real, so a lane takes two of
// them, a and b, as a + ib, and the transform hands back a in the real part and b in the other.
#if defined(IRFFT2_COLUMNS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef IRFFT2_COLUMNS_INL
#undef IRFFT2_COLUMNS_INL
#else
#define IRFFT2_COLUMNS_INL
#endif

#include <hwy/cache_control.h>

#include "fft-inl.hpp"
#include "passes.hpp"

HWY_BEFORE_NAMESPACE();
namespace irfft2::HWY_NAMESPACE {

template <class T>
class ColumnPass {
 public:
  explicit ColumnPass(const Geometry& geometry)
      : g_(geometry),
        fft_(geometry.height),
        together_(std::max(std::clamp<Index>(sweep_bytes / (fft_.places() * 64), 1, 4),
                           least_task_bytes / (fft_.places() * 64))),
        streams_(g_.planes * g_.height * g_.columns_of(g_.rank).size * Index{sizeof(T)} >=
                 streamed_bytes) {}

  [[nodiscard]] Index places() const { return together_ * parts * fft_.places(); }

  [[nodiscard]] Index tasks(const Block<T>& block) const {
    return block.planes * divide_up(block.panels(), together_) +
           divide_up(block.planes * block.spare_lanes(), lanes<T>);
  }

  void run(Index task, std::span<const Block<T>> blocks, const Result<T>& result,
           Element<T>* work) const {
    const Block<T>& shape = blocks[0];
    const Index per_plane = divide_up(shape.panels(), together_);
    if (task >= shape.planes * per_plane) {
      run_spare_lanes((task - shape.planes * per_plane) * lanes<T>, blocks, result, work);
      return;
    }
    const Index first = task % per_plane * together_;
    run_panels(task / per_plane, {first, std::min(together_, shape.panels() - first)}, blocks,
               result, work);
  }

 private:
  static constexpr Index sweep_bytes = Index{1} << 20;
  static constexpr Index least_task_bytes = Index{1} << 12;
  static constexpr Index least_prefetched_height = 16;     // The hardware follows shorter panels.
  static constexpr Index streamed_bytes = Index{1} << 20;  // A larger result bypasses the cache.
  static constexpr Index half = panel_lanes<T>;
  static constexpr Index parts = half / lanes<T>;  // The vectors across a panel.

  // Where, from the start of a row of the result, a lane's two columns go. Negative for none.
  struct Target {
    Index a = -1, b = -1;
  };
  using Targets = std::array<Target, lanes<T>>;

  // The panel after a plane's last is the next plane's first.
  static void list_panel(Index plane, Index panel, std::span<const Block<T>> blocks,
                         Regions& regions) {
    if (plane + 1 == blocks[0].planes && panel == blocks[0].panels()) return;
    for (const Block<T>& block : blocks) {
      regions.add(block.entry(plane, panel, 0),
                  block.pairs.size * Block<T>::entry_size * Index{sizeof(T)});
    }
  }

  void run_panels(Index plane, kj::Slice panels, std::span<const Block<T>> blocks,
                  const Result<T>& result, Element<T>* work) const {
    const Index stride = g_.y.column_stride;
    const Index start = result.plane_offsets[plane] + panels.begin * 2 * half * stride;
    for (Index p = 0; p < panels.size; ++p) {
      Regions regions;
      if (g_.height >= least_prefetched_height)
        list_panel(plane, panels.begin + p + 1, blocks, regions);
      Prefetcher prefetcher = regions.prefetcher();
      for (Index part = 0; part < parts; ++part) {
        Element<T>* const line = work + (p * parts + part) * fft_.places();
        for (const Block<T>& block : blocks) {
          load(block.entry(plane, panels.begin + p, 0) + part * lanes<T>, half, block.pairs, line);
        }
        fft_.run(line, prefetcher);
        if (stride == 1) continue;
        Targets targets;
        for (Index i = 0; i < lanes<T>; ++i) {
          const Index a = start + (p * 2 * half + part * lanes<T> + i) * stride;
          targets[i] = {a, a + half * stride};
        }
        scatter(line, targets, result.data);
      }
    }
    if (stride != 1) return;
    T* const to = result.data + start;
    const bool is_aligned =
        reinterpret_cast<std::uintptr_t>(to) % 64 == 0 && g_.y.row_stride % (2 * half) == 0;
    if (streams_ && is_aligned) {
      store<true>(work, panels.size, to);
    } else {
      store<false>(work, panels.size, to);
    }
  }

  void run_spare_lanes(Index first, std::span<const Block<T>> blocks, const Result<T>& result,
                       Element<T>* work) const {
    const Block<T>& shape = blocks[0];
    const Index count = shape.spare_lanes();
    const Index run = shape.planes * count;
    // Lanes past the end of the run get whatever follows it, and have no target.
    for (const Block<T>& block : blocks) load(block.spare_entry(0) + first, run, block.pairs, work);
    Prefetcher nothing;
    fft_.run(work, nothing);
    Targets targets;
    Index plane = first / count;
    Index lane = first % count;
    for (Index i = 0; i < std::min(lanes<T>, run - first); ++i) {
      const Index column = shape.panels() * 2 * half + lane;
      targets[i].a = result.plane_offsets[plane] + column * g_.y.column_stride;
      if (column + count < shape.columns.size)
        targets[i].b = targets[i].a + count * g_.y.column_stride;
      if (++lane == count) {
        lane = 0;
        ++plane;
      }
    }
    scatter(work, targets, result.data);
  }

  // Rows k and H - k of a column are each other's conjugates.
  HWY_NOINLINE void load(const T* entry, Index run, kj::Slice pairs, Element<T>* work) const {
    constexpr Tag<T> d;
    const std::int32_t* const place = fft_.input_place();
    const Index height = g_.height;
    const auto read = [&](Index k, Index first_run) HWY_ATTR -> Lanes<T> {
      const T* const from = entry + ((k - pairs.begin) * 4 + first_run) * run;
      return {hn::LoadU(d, from), hn::LoadU(d, from + run)};
    };
    Index k = pairs.begin;
    if (k == 0) {
      work[place[0]].set({read(0, 0).re, read(0, 2).re});
      if (height % 2 == 0) work[place[height / 2]].set({read(0, 0).im, read(0, 2).im});
      ++k;
    }
    for (; k < pairs.end(); ++k) {
      const Lanes<T> a = read(k, 0);
      const Lanes<T> b = read(k, 2);
      work[place[k]].set(plus_i(a, b));
      work[place[height - k]].set({hn::Add(a.re, b.im), hn::Sub(b.re, a.im)});
    }
  }

  template <bool streams>
  HWY_NOINLINE void store(const Element<T>* work, Index panels, T* to) const {
    const auto put = [](Vector<T> value, T* address) HWY_ATTR {
      if constexpr (streams) {
        hn::Stream(value, Tag<T>(), address);
      } else {
        hn::StoreU(value, Tag<T>(), address);
      }
    };
    const std::int32_t* const place = fft_.output_place();
    const Index places = fft_.places();
    const Index height = g_.height;
    const Index row_stride = g_.y.row_stride;
    for (Index m = 0; m < height; ++m) {
      const Element<T>* const from = work + place[m];
      for (Index p = 0; p < panels; ++p) {
        for (Index part = 0; part < parts; ++part) {
          const Lanes<T> value = from[(p * parts + part) * places].get();
          T* const address = to + m * row_stride + p * 2 * half + part * lanes<T>;
          put(value.re, address);
          put(value.im, address + half);
        }
      }
    }
  }

  HWY_NOINLINE void scatter(const Element<T>* work, const Targets targets, T* to) const {
    for (Index m = 0; m < g_.height; ++m) {
      const Element<T>& from = work[fft_.output_place()[m]];
      const Index row = m * g_.y.row_stride;
      for (Index i = 0; i < lanes<T>; ++i) {
        if (targets[i].a >= 0) to[row + targets[i].a] = from.re[i];
        if (targets[i].b >= 0) to[row + targets[i].b] = from.im[i];
      }
    }
  }

  const Geometry& g_;
  Fft<T> fft_;
  Index together_;  // Panels that are stored in one sweep, so that each row gets a longer run.
  bool streams_;
};

}  // namespace irfft2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
