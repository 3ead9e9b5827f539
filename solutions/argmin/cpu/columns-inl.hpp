// The kernel for adjacent lines: each has a lane, which keeps its least key and where that was.
//
// A pass takes four or five steps along all the lines, which gives as many read streams and less
// traffic to the kept values. Positions are as narrow as the keys, so they count from the start of
// a segment, and are widened at its end.
#if defined(ARGMIN_COLUMNS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGMIN_COLUMNS_INL_HPP
#undef ARGMIN_COLUMNS_INL_HPP
#else
#define ARGMIN_COLUMNS_INL_HPP
#endif

#include <array>
#include <cstring>

#include "argmin/cpu/keys-inl.hpp"
#include "argmin/cpu/streams.hpp"
#include "argmin/cpu/widen-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace argmin::HWY_NAMESPACE {

inline constexpr Index pass_steps = 4;

// The rows from `step` on. Beyond `stop` the last one repeats, and cannot beat itself.
template <Index count, class T>
HWY_INLINE std::array<const T*, count> rows_from(const Panel& panel, Index step, Index stop) {
  std::array<const T*, count> rows;
  for (Index i = 0; i < count; ++i) {
    rows[i] = reinterpret_cast<const T*>(panel.data) + std::min(step + i, stop - 1) * panel.step;
  }
  return rows;
}

// Where rows are short, the next pass's are not yet in any stream, so it is they that are fetched.
inline Index prefetch_offset(const Panel& panel) {
  constexpr Index least_bytes = 2048, most_bytes = 32 << 10;
  const Index pass_bytes = pass_steps * panel.step * panel.element_bytes;
  if (pass_bytes > most_bytes) return 0;
  return std::max(pass_bytes, least_bytes) - prefetch_distance_bytes;
}

// Takes `width` lanes, a whole number of vectors, of rows whose positions start at `position`.
template <class Keys, class T, std::size_t count>
HWY_INLINE void pass(const Keys& keys, const std::array<const T*, count> rows, Index position,
                     Index width, T* HWY_RESTRICT best_keys, T* HWY_RESTRICT best_positions,
                     Index offset_bytes = 0) {
  using D = hn::ScalableTag<T>;
  const D d;
  hn::Vec<D> positions[count];
  for (std::size_t i = 0; i < count; ++i) positions[i] = hn::Set(d, static_cast<T>(position + i));
  for (Index column = 0; column < width; column += lanes_of<D>) {
    auto best = hn::Load(d, best_keys + column);
    auto where = hn::Load(d, best_positions + column);
    for (std::size_t i = 0; i < count; ++i) {
      prefetch_ahead(rows[i] + column, lanes_of<D> * sizeof(T), offset_bytes);
      const auto key = keys.clamp(d, keys.order(d, hn::LoadU(d, rows[i] + column)));
      where = hn::IfThenElse(hn::Lt(key, best), positions[i], where);
      best = hn::Min(key, best);
    }
    hn::Store(best, d, best_keys + column);
    hn::Store(where, d, best_positions + column);
  }
}

// A pass that would read past the tensor's end: the last, partial vector is copied.
template <class Keys, class T>
HWY_NOINLINE void last_pass(const Keys keys, std::array<const T*, pass_steps> rows, Index position,
                            Index lines, T* best_keys, T* best_positions) {
  constexpr Index lanes = lanes_of<hn::ScalableTag<T>>;
  const Index whole = lines / lanes * lanes;
  pass(keys, rows, position, whole, best_keys, best_positions);
  std::array<T, pass_steps * lanes> padded{};
  for (Index i = 0; i < pass_steps; ++i) {
    std::memcpy(&padded[i * lanes], rows[i] + whole, (lines - whole) * sizeof(T));
    rows[i] = &padded[i * lanes];
  }
  pass(keys, rows, position, lanes, best_keys + whole, best_positions + whole);
}

// Position p stands for index `origin + p`. After the first segment, 0 means "no better key".
template <class T>
HWY_NOINLINE void widen_positions(const T* HWY_RESTRICT positions, Index lines, Index origin,
                                  Index* HWY_RESTRICT indices, bool bypass_cache) {
  using Unsigned = std::make_unsigned_t<T>;
  if (origin == 0) {
    using D = hn::ScalableTag<Unsigned>;
    const auto* from = reinterpret_cast<const Unsigned*>(positions);
    const Index whole = lines / lanes_of<D> * lanes_of<D>;
    for (Index i = 0; i < whole; i += lanes_of<D>) {
      store_widened(D(), hn::Load(D(), from + i), indices + i, bypass_cache);
    }
    std::copy(from + whole, from + lines, indices + whole);
    return;
  }
  for (Index i = 0; i < lines; ++i) {
    const Index position = static_cast<Unsigned>(positions[i]);
    const Index before = indices[i];
    indices[i] = position == 0 ? before : origin + position;
  }
}

template <class T>
HWY_NOINLINE void widen_keys(const T* keys, Index lines, std::int64_t* wide) {
  std::copy_n(keys, lines, wide);
}

template <class Keys>
void columns(const Panel& shared, Minima minima) {
  using T = typename Keys::Lane;
  using D = hn::ScalableTag<T>;
  constexpr Index segment = (Index{1} << std::min<Index>(8 * sizeof(T), 32)) - pass_steps;
  const D d;
  const Panel panel = shared;  // A copy, which the stores below cannot change.
  const Keys keys(panel.dtype);
  const auto* end = reinterpret_cast<const T*>(panel.end);
  // The lanes beyond the last line see whatever lies there, and are dropped.
  const Index width = divide_up(panel.lines, lanes_of<D>) * lanes_of<D>;
  // Later segments read the indices back.
  const bool bypass_cache = minima.bypass_cache && panel.length <= segment;
  const Index ahead = prefetch_offset(panel);
  HWY_ALIGN T best_keys[max_columns(sizeof(T))];
  HWY_ALIGN T best_positions[max_columns(sizeof(T))];

  for (Index start = 0; start < panel.length; start += segment) {
    for (Index i = 0; i < width; i += lanes_of<D>) {
      if (start == 0) hn::Store(hn::Set(d, std::numeric_limits<T>::max()), d, best_keys + i);
      hn::Store(hn::Zero(d), d, best_positions + i);
    }
    const Index origin = std::max<Index>(start - 1, 0);
    const Index stop = std::min(start + segment, panel.length);
    Index step = start;
    // Passes of five come first, so that no short one is left for the end.
    while ((stop - step) % pass_steps != 0 && stop - step > pass_steps) {
      const auto rows = rows_from<pass_steps + 1, T>(panel, step, stop);
      if (end - rows.back() < width) break;
      pass(keys, rows, step - origin, width, best_keys, best_positions, ahead);
      step += pass_steps + 1;
    }
    for (; step < stop; step += pass_steps) {
      const auto rows = rows_from<pass_steps, T>(panel, step, stop);
      if (HWY_LIKELY(end - rows.back() >= width)) {
        pass(keys, rows, step - origin, width, best_keys, best_positions, ahead);
      } else {
        last_pass(keys, rows, step - origin, panel.lines, best_keys, best_positions);
      }
    }
    widen_positions(best_positions, panel.lines, origin, minima.indices, bypass_cache);
  }
  if (minima.keys != nullptr) widen_keys(best_keys, panel.lines, minima.keys);
}

}  // namespace argmin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
