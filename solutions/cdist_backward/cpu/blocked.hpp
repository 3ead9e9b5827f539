// One thread's walk through a box: panels of x2, then blocks and bands of x1. It packs what the
// kernels cannot read in place and carries their sums to the gradients.
#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "kernels.hpp"
#include "lookahead.hpp"

namespace cdist {

enum class Strategy : std::uint8_t { scalar, narrow, wide };

template <class T>
class alignas(64) Blocked {
 public:
  /// For boxes of at most `r1` by `r2` by `m`. The narrow strategy needs `r2` to fill a vector.
  Blocked(const Kernels<T>& kernels, Strategy strategy, T exponent, bool both, Index r1, Index r2,
          Index m)
      : kernels_(kernels),
        is_wide_(strategy == Strategy::wide),
        exponent_(exponent),
        tile_rows_(kernels.tile_rows),
        strip_(is_wide_ ? kernels.strip : tile_vectors),
        longest_panel_(longest_panel(r1, m) / (both ? 2 : 1)),
        // With an extra line, the rows of a narrow panel do not all fall in the same cache sets.
        panel_rows_(round_up(std::min(r2, longest_panel_), line_elements) +
                    (is_wide_ ? 0 : line_elements)),
        stretch_(std::min(panel_rows_, stretch_elements / (both ? 2 : 1) / strip_)) {
    const Index height = round_up(std::min(r1, band_rows), 2);
    const Index width = round_up(m, strip_);
    // One allocation, so that how the buffers collide in the cache is the same on every run.
    const Index panel_size = panel_rows_ * width;
    const std::array buffers{std::pair(&panel_, panel_size),
                             std::pair(&panel_sums_, both ? panel_size : 0),
                             std::pair(&weights_, is_wide_ ? 2 * height * stretch_ : 0),
                             std::pair(&sums_, height * width),
                             std::pair(&x1_, height * width),
                             std::pair(&pairs_, 2 * height * panel_rows_)};
    Index size = 0;
    for (const auto& [buffer, count] : buffers) size += round_up(count, line_elements);
    scratch_ = hwy::AllocateAligned<T>(static_cast<std::size_t>(size));
    if (!scratch_) throw std::bad_alloc();
    T* next = scratch_.get();
    std::fill_n(next, size, T{0});
    for (const auto& [buffer, count] : buffers) {
      *buffer = count == 0 ? nullptr : std::exchange(next, next + round_up(count, line_elements));
    }
  }

  /// Sets the gradients of `box`, and fetches the start of `next`, which may be null. False if a
  /// sum was not finite. All the norms' `kernels` pack alike.
  bool solve(const Kernels<T>& kernels, const Operands<T>& box, const Operands<T>* next) {
    kernels_ = kernels;
    const Index panels = ceil_div(box.r2(), longest_panel_);
    bool finite = true;
    for (Index panel = 0; panel < panels; ++panel) {
      const Range j = Range{0, box.r2()}.piece(panel, panels);
      pack(box.x2.cut(j, {0, box.m()}));
      for (Index i = 0; i < box.r1(); i += block_rows) {
        const Index end = std::min(i + block_rows, box.r1());
        if (is_wide_) {
          lookahead_.reset(tiles(end - i, j.size, box.m()), stretch_ / wide_step);
          if (end < box.r1()) {
            look_at(box, end, panel);
          } else if (panel + 1 < panels) {
            look_at(box, 0, panel + 1);
          } else if (next != nullptr) {
            look_at(*next, 0, 0);
          }
        }
        finite &= solve_block(box.cut({i, end - i}, j, {0, box.m()}), panel > 0);
      }
      if (box.both()) unpack(box.grad_x2.cut(j, {0, box.m()}));
    }
    return finite;
  }

 private:
  // A stretch of a strip, its sums and the weights of a band share the first-level cache.
  static constexpr Index stretch_elements = (16 << 10) / sizeof(T);
  // A panel stays in the second-level cache. A long one means long runs of grad and dist.
  static constexpr Index panel_elements = (128 << 10) / sizeof(T);
  static constexpr Index band_rows = 16;
  /// While one block is solved, the next is fetched.
  static constexpr Index block_rows = 2 * band_rows;
  /// A multiple of every vector and of the wide step.
  static constexpr Index line_elements = cache_line_bytes / sizeof(T);

  [[nodiscard]] Index longest_panel(Index r1, Index m) const {
    if (!is_wide_) return 2 * stretch_elements / strip_;
    // A panel that serves a single block shares the cache with the next, which is on its way.
    const Index elements = r1 > block_rows ? panel_elements : panel_elements / 2;
    return round_up(elements / round_up(m, strip_), 2 * line_elements);
  }

  [[nodiscard]] Index tiles(Index rows, Index points, Index m) const {
    return ceil_div(rows, tile_rows_) * ceil_div(points, stretch_) * ceil_div(m, strip_);
  }

  /// Lists the block of `box` that starts at row `i` of its panel number `panel`.
  void look_at(const Operands<T>& box, Index i, Index panel) {
    const Range j = Range{0, box.r2()}.piece(panel, ceil_div(box.r2(), longest_panel_));
    const Operands<T> block = box.cut({i, std::min(block_rows, box.r1() - i)}, j, {0, box.m()});
    if (i == 0) lookahead_.add(block.x2);
    lookahead_.add(block.grad);
    lookahead_.add(block.dist);
    lookahead_.add(block.x1);
    lookahead_.add(block.grad_x1);
    if (i + block_rows >= box.r1()) lookahead_.add(block.grad_x2);
  }

  void pack(const Matrix<const T>& x2) {
    const Index size = panel_rows_ * round_up(x2.columns, strip_);
    if (x2.columns % strip_ != 0) {
      std::fill(panel_ + size - panel_rows_ * strip_, panel_ + size, T{0});
    }
    if (panel_sums_) std::fill_n(panel_sums_, size, T{0});
    if (is_wide_) {
      kernels_.pack_strips(x2, panel_, panel_rows_);
    } else {
      kernels_.transfer(x2, {panel_, x2.rows, x2.columns, 1, panel_rows_}, false);
    }
  }

  void unpack(const Matrix<T>& grad_x2) {
    const Index rows = grad_x2.rows;
    if (!is_wide_) {
      kernels_.transfer({panel_sums_, rows, grad_x2.columns, 1, panel_rows_}, grad_x2, false);
      return;
    }
    for (Index k = 0; k < grad_x2.columns; k += strip_) {
      const Index width = std::min(strip_, grad_x2.columns - k);
      kernels_.transfer({panel_sums_ + k * panel_rows_, rows, width, strip_},
                        grad_x2.cut({0, rows}, {k, width}), false);
    }
  }

  /// `matrix` with unit stride, and with zeros after it in rows of `stride`.
  Matrix<const T> padded(const Matrix<const T>& matrix, T* buffer, Index stride) const {
    const Matrix<T> copy{buffer, matrix.rows, matrix.columns, stride};
    if (matrix.columns < stride) std::fill_n(buffer, matrix.rows * stride, T{0});
    kernels_.transfer(matrix, copy, false);
    return copy.read_only();
  }

  Matrix<const T> in_runs(const Matrix<const T>& pairs, T* buffer) const {
    const bool is_readable = pairs.column_stride == 1 && pairs.columns >= kernels_.lanes;
    return is_readable ? pairs : padded(pairs, buffer, panel_rows_);
  }

  bool solve_block(const Operands<T>& block, bool add) {
    const Index width = round_up(block.m(), strip_);
    const bool pads_x1 = is_wide_ && (block.x1.column_stride != 1 || block.m() != width);
    Band<T> band{.grad = {},
                 .dist = {},
                 .x1 = {},
                 .panel = panel_,
                 .panel_rows = panel_rows_,
                 .exponent = exponent_,
                 .sums = {sums_, 0, block.m(), width},
                 .panel_sums = panel_sums_,
                 .stretch = stretch_,
                 .weights = weights_,
                 .upcoming = lookahead_.lines(),
                 .upcoming_per_tile = lookahead_.per_tile()};
    bool finite = true;
    for (Index first = 0; first < block.r1(); first += band_rows) {
      const Range i{first, std::min(band_rows, block.r1() - first)};
      band.grad = in_runs(block.grad.cut(i, {0, block.r2()}), pairs_);
      band.dist = in_runs(block.dist.cut(i, {0, block.r2()}), pairs_ + i.size * panel_rows_);
      band.x1 = block.x1.cut(i, {0, block.m()});
      if (pads_x1) band.x1 = padded(band.x1, x1_, width);
      band.sums.rows = i.size;
      (is_wide_ ? kernels_.wide : kernels_.narrow)(band);
      finite &= kernels_.transfer(band.sums.read_only(), block.grad_x1.cut(i, {0, block.m()}), add);
      if (is_wide_) band.upcoming += tiles(i.size, block.r2(), block.m()) * band.upcoming_per_tile;
    }
    return finite;
  }

  Kernels<T> kernels_;
  bool is_wide_;
  T exponent_;
  Index tile_rows_, strip_, longest_panel_, panel_rows_, stretch_;
  hwy::AlignedFreeUniquePtr<T[]> scratch_;
  T *panel_, *panel_sums_, *weights_, *sums_, *x1_, *pairs_;
  Lookahead lookahead_;
};

}  // namespace cdist
