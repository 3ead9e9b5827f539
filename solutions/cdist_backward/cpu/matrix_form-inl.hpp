// p = 2 as  x1 · Σ w − w @ x2,  at one instruction for a term. A row that matrix_proof-inl.hpp
// cannot vouch for is summed from its differences.
#if defined(CDIST_MATRIX_FORM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CDIST_MATRIX_FORM_INL
#undef CDIST_MATRIX_FORM_INL
#else
#define CDIST_MATRIX_FORM_INL
#endif

#include <array>

#include "copies-inl.hpp"
#include "matrix_proof-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

/// One panel of x2 against blocks of x1.
template <class T>
class MatrixPanel {
  using Room = MatrixRoom<T>;
  static constexpr Index tile_rows = 6, strip = 2 * lanes<T>;
  /// The sums are emptied after so many terms, which keeps their errors small.
  static constexpr Index chain = 32;
  /// So many points of a strip, and their weights, stay in the first-level cache.
  static constexpr Index stretch = 4 * chain;

 public:
  MatrixPanel(Room& room, const Matrix<const T>& x2)
      : own_(*room.buffers),
        lookahead_(room.lookahead),
        x2_(x2),
        width_(round_up(x2.columns, strip)) {}

  /// False if few of the block's rows can be proved.
  HWY_NOINLINE bool weigh(const Operands<T>& block) {
    const Tag<T> tag;
    const Index count = x2_.rows;
    Index even = 0;
    for (Index i = 0; i < block.r1(); ++i) {
      const T *grad = block.grad.row(i), *dist = block.dist.row(i);
      T* weights = own_.weights[i];
      hn::Store(hn::Zero(tag), tag, weights + round_up(count, lanes<T>) - lanes<T>);
      for (Index next = 0; next < count; next += lanes<T>) {
        const Index j = std::min(next, count - lanes<T>);
        hn::StoreU(Two<T>::weight(hn::LoadU(tag, grad + j), hn::LoadU(tag, dist + j)), tag,
                   weights + j);
      }
      rows_[i] = {weights, count};
      even += rows_[i].is_even();
    }
    return block.r1() < tile_rows || 4 * even >= 3 * block.r1();
  }

  void pack() {
    if (x2_.columns < width_) std::fill_n(strip_at(width_ - strip), x2_.rows * strip, T{0});
    pack_strips<T, strip>(x2_, own_.panel, x2_.rows);
    for (Index k = 0; k < x2_.columns; k += lanes<T>)
      columns_.measure(k, strip_at(k / strip * strip) + k % strip, strip, x2_.rows);
  }

  /// After `weigh`. It fetches `next` meanwhile. False if most rows were not proved, or a sum was
  /// not finite.
  bool solve(const Operands<T>& block, const Operands<T>& next, bool add) {
    const Index height = block.r1();
    transfer<T>(block.x1, {own_.x1[0], height, block.m(), Room::widest}, false);
    const Index roundings = chain + ceil_div(x2_.rows, chain) + 1;
    std::array<bool, Room::block_rows> is_proved{};
    for (Index i = 0; i < height; ++i)
      is_proved[i] = columns_.prove(rows_[i], own_.x1[i], block.m(), x2_.rows, roundings);
    if (height >= tile_rows && 2 * std::ranges::count(is_proved, true) < height) return false;

    lookahead_.reset(ceil_div(x2_.rows, stretch) * width_ / strip * ceil_div(height, tile_rows),
                     stretch / wide_step);
    lookahead_.add(next.grad);
    lookahead_.add(next.dist);
    lookahead_.add(next.x1);
    lookahead_.add(next.grad_x1);
    multiply(height);
    for (Index i = 0; i < height; ++i) is_proved[i] ? finish_row(i) : sum_differences(i);
    return transfer<T>({own_.sums[0], height, block.m(), Room::widest}, block.grad_x1, add);
  }

 private:
  [[nodiscard]] T* strip_at(Index k) const { return own_.panel + k * x2_.rows; }

  HWY_NOINLINE void multiply(Index height) {
    for (Index i = 0; i < round_up(height, tile_rows); ++i) std::fill_n(own_.sums[i], width_, T{0});
    const char* const* upcoming = lookahead_.lines();
    const Index per_tile = lookahead_.per_tile();
    for (Index first = 0; first < x2_.rows; first += stretch) {
      const Index end = std::min(first + stretch, x2_.rows);
      for (Index k = 0; k < width_; k += strip) {
        for (Index i = 0; i < height; i += tile_rows, upcoming += per_tile) {
          for (Index j = first; j < end; j += chain) {
            add_chain(strip_at(k) + j * strip, own_.weights[i] + j, std::min(chain, end - j),
                      own_.sums[i] + k, upcoming + (j - first) / wide_step);
          }
        }
      }
    }
  }

  static HWY_INLINE void add_chain(const T* points, const T* weights, Index count, T* sums,
                                   const char* const* upcoming) {
    const Tag<T> tag;
    Vec<T> left[tile_rows], right[tile_rows];
    unrolled<tile_rows>([&](Index r) HWY_ATTR { left[r] = right[r] = hn::Zero(tag); });
    const auto add_point = [&](Index j) HWY_ATTR {
      const Vec<T> low = hn::Load(tag, points + j * strip);
      const Vec<T> high = hn::Load(tag, points + j * strip + lanes<T>);
      unrolled<tile_rows>([&](Index r) HWY_ATTR {
        const Vec<T> w = hn::Set(tag, weights[r * Room::longest_panel + j]);
        left[r] = hn::MulAdd(w, low, left[r]);
        right[r] = hn::MulAdd(w, high, right[r]);
      });
    };
    for (Index first = 0; first < count; first += wide_step) {
      prefetch_past(*upcoming, 0);
      prefetch_past(*upcoming++, cache_line_bytes);
      const Index end = std::min(first + wide_step, count);
#pragma GCC unroll 2
      for (Index j = first; j < end; ++j) add_point(j);
    }
    unrolled<tile_rows>([&](Index r) HWY_ATTR {
      T* row = sums + r * Room::widest;
      hn::Store(hn::Add(left[r], hn::Load(tag, row)), tag, row);
      hn::Store(hn::Add(right[r], hn::Load(tag, row + lanes<T>)), tag, row + lanes<T>);
    });
  }

  void finish_row(Index i) {
    const Tag<T> tag;
    for (Index k = 0; k < width_; k += lanes<T>) {
      T* sums = own_.sums[i] + k;
      hn::Store(hn::MulSub(hn::Load(tag, own_.x1[i] + k), hn::Set(tag, rows_[i].sum),
                           hn::Load(tag, sums)),
                tag, sums);
    }
  }

  HWY_NOINLINE void sum_differences(Index i) {
    const Tag<T> tag;
    for (Index k = 0; k < width_; k += lanes<T>) {
      const T* points = strip_at(k / strip * strip) + k % strip;
      const Vec<T> a = hn::Load(tag, own_.x1[i] + k);
      Vec<T> even = hn::Zero(tag), odd = hn::Zero(tag);
      for (Index j = 0; j < x2_.rows; ++j) {
        const Vec<T> delta = hn::Sub(a, hn::Load(tag, points + j * strip));
        even = std::exchange(odd, hn::MulAdd(delta, hn::Set(tag, own_.weights[i][j]), even));
      }
      hn::Store(hn::Add(even, odd), tag, own_.sums[i] + k);
    }
  }

  typename Room::Buffers& own_;
  Lookahead& lookahead_;
  Matrix<const T> x2_;
  Index width_;
  std::array<RowMoments<T>, Room::block_rows> rows_;
  ColumnMoments<T> columns_;
};

template <class T>
bool matrix_form(const Operands<T>& box, MatrixRoom<T>& room) {
  using Room = MatrixRoom<T>;
  // A last chunk of half the width still gains.
  if (!Room::suits(box.r1(), box.r2(), 2 * box.m()) || box.grad.column_stride != 1 ||
      box.dist.column_stride != 1) {
    return false;
  }
  const Index panels = ceil_div(box.r2(), 2 * Room::shortest_panel);
  for (Index number = 0; number < panels; ++number) {
    const Range j = Range{0, box.r2()}.piece(number, panels);
    const auto block_at = [&](Index i) {
      return box.cut({i, std::min(Room::block_rows, box.r1() - i)}, j, {0, box.m()});
    };
    MatrixPanel<T> panel(room, box.x2.cut(j, {0, box.m()}));
    for (Index i = 0; i < box.r1(); i += Room::block_rows) {
      if (!panel.weigh(block_at(i))) return false;
      if (i == 0) panel.pack();
      const Index next = i + Room::block_rows;
      if (!panel.solve(block_at(i), next < box.r1() ? block_at(next) : Operands<T>{}, number > 0))
        return false;
    }
  }
  return true;
}

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
