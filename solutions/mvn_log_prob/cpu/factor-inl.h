// The triangular factor of one matrix, in the form that the tiles read.
//
// A scale_tril with contiguous rows is read where it lies. Anything else is copied into panels of
// a few rows, each stored column by column and only as far as the diagonal. A panel is also a tile
// of samples, so Cholesky's method is the same solve: a panel's rows against the panels above.
#if defined(KJUDGE_MVN_FACTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KJUDGE_MVN_FACTOR_INL_H
#undef KJUDGE_MVN_FACTOR_INL_H
#else
#define KJUDGE_MVN_FACTOR_INL_H
#endif

#include <atomic>
#include <thread>

#include "normaliser-inl.h"
#include "tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mvn::HWY_NAMESPACE {

template <class T>
class Factor {
  using PanelTile = Tile<T, 2>;

 public:
  static constexpr Index panel_rows = PanelTile::width;

  static bool is_read_in_place(const Plan& plan) {
    // Any strides will do for a matrix that stays in the inner cache.
    return plan.param == Param::scale_tril && (plan.column_step == 1 || plan.n <= 16);
  }

  explicit Factor(const Plan& plan)
      : plan_(&plan), blocks_(divide_up(plan.n, block_rows)), loc_(round_up(plan.n, block_rows)) {
    if (!is_read_in_place(plan)) panels_ = zeros<T>(panel_start(divide_up(plan.n, panel_rows)));
  }

  /// Takes on the matrix at `data`, and its loc if all its samples share one.
  HWY_NOINLINE void assign(const Data<T>& data, int threads) {
    const Plan& plan = *plan_;
    const Index panels = divide_up(plan.n, panel_rows);
    if (panels_) {
      const Index bands = divide_up(panels, panels_per_band);
      kj::for_each_task(threads, bands, [&](int, Index task) {
        const Index first = (bands - 1 - task) * panels_per_band;  // The longest band comes first.
        copy_panels(data.matrix, first, std::min(first + panels_per_band, panels));
      });
      std::atomic<Index> finished = 0;
      kj::for_each_task(plan.param == Param::scale_tril ? 1 : threads, panels,
                        [&](int, Index p) { finish_panel(p, finished); });
    } else {
      describe(0, plan.n, data.matrix, plan.row_step, plan.column_step);
    }
    normaliser_ = HWY_NAMESPACE::normaliser<T>(plan, [&](Index i) { return (*this)(i, i); });
    if (plan.samples.moves(&Offsets::loc)) return;
    for (Index i = 0; i < plan.n; ++i) loc_[i] = data.loc[i * plan.loc_step];
  }

  [[nodiscard]] const std::vector<Block<T>>& blocks() const { return blocks_; }
  /// Padded to whole blocks. All 0 if each sample has its own loc.
  [[nodiscard]] const T* loc() const { return loc_.data(); }
  [[nodiscard]] T normaliser() const { return normaliser_; }

  /// Entry (i, j), for j ≤ i.
  [[nodiscard]] T operator()(Index i, Index j) const {
    const Rows<T>& rows = blocks_[i / block_rows].rows;
    return rows.start[i % block_rows][j * rows.step];
  }

  /// Four columns from `column` on, running from `row` to the end of that row's panel.
  [[nodiscard]] Rows<T> columns(Index column, Index row) const {
    const T* first =
        &panels_[panel_start(row / panel_rows) + column * panel_rows + row % panel_rows];
    return {{first, first + panel_rows, first + 2 * panel_rows, first + 3 * panel_rows}, 1};
  }

 private:
  static constexpr Index panels_per_band = 16;

  static Index panel_start(Index p) { return p * (p + 1) / 2 * panel_rows * panel_rows; }

  // Fills in the blocks of rows [begin, end), where `source` is the start of row `begin`.
  void describe(Index begin, Index end, const T* source, Index row_step, Index column_step) {
    for (Index i = begin; i < round_up(end, block_rows); ++i) {
      Block<T>& block = blocks_[i / block_rows];
      const Index r = i % block_rows;
      const T* row = source + (std::min(i, end - 1) - begin) * row_step;
      block.rows.start[r] = row;
      block.rows.step = column_step;
      if (i >= end) continue;
      for (Index k = 0; k <= r; ++k) block.triangle[r][k] = row[(i - r + k) * column_step];
      block.scale[r] = 1 / block.triangle[r][r];
      for (Index k = 0; k < r; ++k) block.scaled[r][k] = block.triangle[r][k] * block.scale[r];
    }
  }

  HWY_NOINLINE void finish_panel(Index p, std::atomic<Index>& finished) {
    const Plan& plan = *plan_;
    const Index first = p * panel_rows;
    const Index rows = std::min(panel_rows, plan.n - first);
    T* panel = &panels_[panel_start(p)];
    if (plan.param != Param::scale_tril) {
      solve_against_panels_above(first, panel, finished);
      factor_diagonal(first, rows, panel);
    }
    describe(first, first + rows, panel, 1, panel_rows);
    finished.store(p + 1, std::memory_order_release);
  }

  // Square by square and downwards, so that a column-major matrix is read in long runs.
  HWY_NOINLINE void copy_panels(const T* matrix, Index begin, Index end) {
    const Plan& plan = *plan_;
    for (Index q = 0; q < end; ++q) {
      for (Index p = std::max(begin, q); p < end; ++p) {
        const Index row = p * panel_rows;
        const Index column = q * panel_rows;
        copy_square(matrix + row * plan.row_step + column * plan.column_step,
                    std::min(panel_rows, plan.n - row), std::min(panel_rows, plan.n - column),
                    &panels_[panel_start(p) + column * panel_rows]);
      }
    }
  }

  void copy_square(const T* from, Index rows, Index columns, T* HWY_RESTRICT square) const {
    const Tag<T> d;
    const Index row_step = plan_->row_step;
    for (Index k = 0; k < columns; ++k) {
      const T* column = from + k * plan_->column_step;
      T* to = square + k * panel_rows;
      if (row_step == 1 && rows == panel_rows) {
        for (Index r = 0; r < panel_rows; r += lanes<T>)
          hn::Store(hn::LoadU(d, column + r), d, to + r);
      } else {
        for (Index r = 0; r < rows; ++r) to[r] = column[r * row_step];
      }
    }
  }

  void solve_against_panels_above(Index first, T* panel, const std::atomic<Index>& finished) const {
    for (Index j = 0; j < first; j += block_rows) {
      while (finished.load(std::memory_order_acquire) <= j / panel_rows) std::this_thread::yield();
      const Block<T>& block = blocks_[j / block_rows];
      PanelTile tile;
      tile.load(panel + j * panel_rows);
      tile.subtract_products(block.rows, panel, j);
      tile.substitute(block);
      tile.store(panel + j * panel_rows);
    }
  }

  // Only entries on and below the diagonal mean anything afterwards.
  static void factor_diagonal(Index first, Index rows, T* panel) {
    const Tag<T> d;
    for (Index j = 0; j < rows; j += block_rows) {
      T* columns = panel + (first + j) * panel_rows;
      PanelTile tile;
      tile.load(columns);
      tile.subtract_products({{panel + j, panel + j + 1, panel + j + 2, panel + j + 3}, panel_rows},
                             panel, first + j);
      tile.store(columns);
      const Index count = std::min(block_rows, rows - j);
      for (Index c = 0; c < count; ++c) {
        T* column = columns + c * panel_rows;
        const auto root = hn::Set(d, std::sqrt(column[j + c]));
        for (Index r = 0; r < panel_rows; r += lanes<T>) {
          hn::Store(hn::Div(hn::Load(d, column + r), root), d, column + r);
        }
        for (Index later = c + 1; later < count; ++later) {
          const auto weight = hn::Set(d, column[j + later]);
          for (Index r = 0; r < panel_rows; r += lanes<T>) {
            T* to = columns + later * panel_rows + r;
            hn::Store(hn::NegMulAdd(weight, hn::Load(d, column + r), hn::Load(d, to)), d, to);
          }
        }
      }
    }
  }

  const Plan* plan_;
  std::vector<Block<T>> blocks_;
  std::vector<T> loc_;
  Buffer<T> panels_;
  T normaliser_ = 0;
};

}  // namespace mvn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
