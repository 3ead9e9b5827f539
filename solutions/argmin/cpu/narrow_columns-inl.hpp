// The kernel for a stack of small panels of adjacent lines, as in a middle dimension above a few
// channels. A panel's minima stay in registers, and setting up is paid for once for the stack.
#if defined(ARGMIN_NARROW_COLUMNS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGMIN_NARROW_COLUMNS_INL_HPP
#undef ARGMIN_NARROW_COLUMNS_INL_HPP
#else
#define ARGMIN_NARROW_COLUMNS_INL_HPP
#endif

#include "argmin/cpu/columns-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace argmin::HWY_NAMESPACE {

// Reads whole vectors of every step, and writes whole vectors of indices.
template <class Keys, class T>
HWY_INLINE void reduce_narrow(const Keys& keys, const Panel& panel, const T* data, Index* indices) {
  using D = hn::ScalableTag<T>;
  using D64 = hn::Repartition<std::uint64_t, D>;
  constexpr Index ahead_bytes = 4096 - prefetch_distance_bytes;
  const D d;
  const hn::RebindToUnsigned<D> positions;
  for (Index first = 0; first < panel.lines; first += lanes_of<D>) {
    auto best = hn::Set(d, std::numeric_limits<T>::max());
    auto where = hn::Zero(d), position = hn::Zero(d);
    const T* row = data + first;
#pragma GCC unroll 2
    for (Index step = 0; step < panel.length; ++step, row += panel.step) {
      prefetch_ahead(row, 1, ahead_bytes);
      const auto key = keys.clamp(d, keys.order(d, hn::LoadU(d, row)));
      where = hn::IfThenElse(hn::Lt(key, best), position, where);
      best = hn::Min(key, best);
      position = hn::Add(position, hn::Set(d, 1));
    }
    const Index count = std::min(panel.lines - first, lanes_of<D>);
    prefetch_ahead(indices + first, count * sizeof(Index));
    for (Index part = 0; part * lanes_of<D64> < count; ++part) {
      hn::StoreU(widened(D64(), positions, hn::BitCast(positions, where), part), D64(),
                 reinterpret_cast<std::uint64_t*>(indices + first + part * lanes_of<D64>));
    }
  }
}

template <class Keys>
void narrow_columns(const Panel& shared, Stack stack, Minima minima) {
  using T = typename Keys::Lane;
  constexpr Index lanes = lanes_of<hn::ScalableTag<T>>;
  constexpr Index wide_lanes = lanes_of<hn::ScalableTag<Index>>;
  const Panel panel = shared;  // A copy, which the stores below cannot change.
  const Keys keys(panel.dtype);
  const auto* data = reinterpret_cast<const T*>(panel.data);
  const auto* end = reinterpret_cast<const T*>(panel.end);
  const Index read = (panel.length - 1) * panel.step + divide_up(panel.lines, lanes) * lanes;
  const Index written = divide_up(panel.lines, wide_lanes) * wide_lanes;
  for (Index number = 0; number < stack.count; ++number) {
    const T* own = data + number * stack.stride;
    if (HWY_LIKELY(end - own >= read && (stack.count - number) * panel.lines >= written)) {
      reduce_narrow(keys, panel, own, minima.indices + number * panel.lines);
    } else {
      Panel last = shared;
      last.data = reinterpret_cast<const std::byte*>(own);
      columns<Keys>(last, minima.from(number * panel.lines));
    }
  }
}

}  // namespace argmin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
