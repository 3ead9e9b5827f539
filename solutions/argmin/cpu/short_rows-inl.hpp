// The kernel for short lines whose elements are adjacent.
//
// Reducing across the lanes of a vector costs more than a short line's bytes do. So a group of
// lines is transposed in registers, 16 bytes of each at a time, and every line has its own lane.
#if defined(ARGMIN_SHORT_ROWS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGMIN_SHORT_ROWS_INL_HPP
#undef ARGMIN_SHORT_ROWS_INL_HPP
#else
#define ARGMIN_SHORT_ROWS_INL_HPP
#endif

#include <array>
#include <cstring>

#include "argmin/cpu/keys-inl.hpp"
#include "argmin/cpu/streams.hpp"
#include "argmin/cpu/widen-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace argmin::HWY_NAMESPACE {

// The longest line that the kernel takes: a position must fit the narrowest lane.
inline constexpr Index short_row_bytes = 256;

template <class T>
inline constexpr Index block_lanes = 16 / sizeof(T);

// Block `b` of the result comes from `origin + offsets[b * block_lanes]`.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D d, const T* origin, const Index* offsets) {
  if constexpr (lanes_of<D> == block_lanes<T>) {
    return hn::LoadU(d, origin + *offsets);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, origin, offsets + lanes_of<D> / 2),
                       load_blocks(half, origin, offsets));
  }
}

// Lane `j` of `columns[i]` becomes `origin[offsets[j] + i]`.
template <class D, class T>
HWY_INLINE void load_transposed(D d, const T* origin, const Index* offsets, hn::Vec<D>* columns) {
  constexpr Index count = block_lanes<T>;
  for (Index i = 0; i < count; ++i) columns[i] = load_blocks(d, origin, offsets + i);
#pragma GCC unroll 4
  for (Index round = 1; round < count; round *= 2) {
    hn::Vec<D> mixed[count];
    for (Index i = 0; i < count / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, columns[i], columns[i + count / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(d, columns[i], columns[i + count / 2]);
    }
    for (Index i = 0; i < count; ++i) columns[i] = mixed[i];
  }
}

// The best key so far of each line in a group, and how many steps ago it came.
template <class Keys, class D>
struct Leaders {
  using T = typename Keys::Lane;

  hn::Vec<D> best, age;

  // Takes the first `count` elements of a block of each line.
  HWY_INLINE void take(const Keys& keys, const T* origin, const Index* offsets, Index count) {
    const D d;
    // Hides the pointer's history, or GCC keeps one for each line and runs out of registers.
    asm("" : "+r"(origin));
    hn::Vec<D> columns[block_lanes<T>];
    load_transposed(d, origin, offsets, columns);
#pragma GCC unroll 16
    for (Index i = 0; i < block_lanes<T>; ++i) {
      if (i == count) break;
      const auto key = keys.clamp(d, keys.order(d, columns[i]));
      age = hn::IfThenZeroElse(hn::Lt(key, best), hn::Sub(age, hn::Set(d, -1)));
      best = hn::Min(key, best);
    }
  }
};

// Reads whole blocks of every line, and writes at least one vector's worth of minima.
template <class Keys>
HWY_NOINLINE void reduce_groups(const Panel& shared, Minima minima) {
  using T = typename Keys::Lane;
  using D = hn::ScalableTag<T>;
  const D d;
  const hn::RebindToUnsigned<D> positions;
  const Panel panel = shared;  // A copy, which the stores below cannot change.
  const Keys keys(panel.dtype);
  Index offsets[lanes_of<D>];
  for (Index j = 0; j < lanes_of<D>; ++j) {
    offsets[j] = std::min(j, panel.lines - 1) * panel.line_stride;
  }
  const Index last = std::max<Index>(panel.lines - lanes_of<D>, 0);
  const Index apart = divide_up(panel.lines, streams * lanes_of<D>) * lanes_of<D>;
  const Index left = panel.length % block_lanes<T>;
  const Index whole = panel.length - left;
  const auto last_position = hn::Set(d, static_cast<T>(panel.length - 1));
  const Leaders<Keys, D> none{hn::Set(d, std::numeric_limits<T>::max()), hn::Set(d, -1)};
  constexpr Index block_bytes = 16 * lanes_of<D>;

  for (Index first = 0; first < apart; first += lanes_of<D>) {
    for (Index next = first; next < panel.lines; next += apart) {
      const Index line = std::min(next, last);
      const T* group = reinterpret_cast<const T*>(panel.data) + line * panel.line_stride;
      Leaders<Keys, D> leaders = none;
      for (Index start = 0; start < whole; start += block_lanes<T>) {
        prefetch_ahead(group, block_bytes, (start + panel.length) * lanes_of<D> * sizeof(T));
        leaders.take(keys, group + start, offsets, block_lanes<T>);
      }
      if (left > 0) {
        prefetch_ahead(group, block_bytes, (whole + panel.length) * lanes_of<D> * sizeof(T));
        leaders.take(keys, group + whole, offsets, left);
      }
      store_widened(positions, hn::BitCast(positions, hn::Sub(last_position, leaders.age)),
                    minima.indices + line, minima.bypass_cache);
      if (minima.keys != nullptr) store_widened(d, leaders.best, minima.keys + line);
    }
  }
}

// As reduce_groups, but writes the panel's own minima only.
template <class Keys>
void reduce_lines(const Panel& panel, Minima minima) {
  constexpr Index group = lanes_of<hn::ScalableTag<typename Keys::Lane>>;
  if (panel.lines >= group) return reduce_groups<Keys>(panel, minima);
  std::array<Index, group> indices;
  std::array<std::int64_t, group> keys;
  reduce_groups<Keys>(panel, {indices.data(), keys.data()});
  std::copy_n(indices.data(), panel.lines, minima.indices);
  if (minima.keys != nullptr) std::copy_n(keys.data(), panel.lines, minima.keys);
}

template <class Keys>
void short_rows(const Panel& panel, Minima minima) {
  const Index read_bytes = divide_up(panel.length * panel.element_bytes, 16) * 16;
  const Index stride_bytes = panel.line_stride * panel.element_bytes;
  Panel safe = panel;
  while (safe.lines > 0 && panel.end - panel.data < (safe.lines - 1) * stride_bytes + read_bytes) {
    --safe.lines;
  }
  if (safe.lines > 0) reduce_lines<Keys>(safe, minima);
  if (safe.lines == panel.lines) return;

  // The lines whose last block would reach past the tensor's end are copied.
  Panel rest = panel;
  rest.lines -= safe.lines;
  const std::byte* tail = panel.data + safe.lines * stride_bytes;
  alignas(16) std::array<std::byte, short_row_bytes + 16> padded{};
  std::memcpy(padded.data(), tail, panel.end - tail);
  rest.data = padded.data();
  reduce_lines<Keys>(rest, minima.from(safe.lines));
}

}  // namespace argmin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
