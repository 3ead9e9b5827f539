#include "common/copy/blends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/copy/blends.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kj::copy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Index = std::int64_t;

template <int count, class Address>
HWY_INLINE void stream_blend(const Moving<const std::byte>* loads, const Pattern::Mask* masks,
                             Address address, std::byte* to) {
  const hn::CappedTag<std::uint8_t, blend_bytes> d;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < blend_bytes; i += hn::Lanes(d)) {
    const auto load = [&](int n) HWY_ATTR {
      return hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(address(loads[n])) + i);
    };
    auto blend = load(0);
#pragma GCC unroll 4
    for (int n = 1; n < count; ++n) {
      blend = hn::IfVecThenElse(hn::Load(d, masks[n - 1].bytes.data() + i), load(n), blend);
    }
    hn::Stream(blend, d, reinterpret_cast<std::uint8_t*>(to) + i);
  }
}

template <class D, class Address>
HWY_INLINE hn::Vec<D> load_windows(D d, const Moving<const std::byte>* loads, Address address) {
  if constexpr (hn::MaxLanes(D()) <= window_bytes) {
    return hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(address(loads[0])));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_windows(half, loads + 1, address),
                       load_windows(half, loads, address));
  }
}

template <int count, class Address>
HWY_INLINE void stream_shuffles(const Moving<const std::byte>* loads, const Pattern::Mask* masks,
                                Address address, std::byte* to) {
  const hn::CappedTag<std::uint8_t, blend_bytes> d;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < blend_bytes; i += hn::Lanes(d)) {
    auto blend = hn::Zero(d);
#pragma GCC unroll 5
    for (int n = 0; n < count; ++n) {
      const auto windows = load_windows(d, loads + 2 * n + i / window_bytes, address);
      blend =
          hn::Or(blend, hn::TableLookupBytesOr0(windows, hn::Load(d, masks[n].bytes.data() + i)));
    }
    hn::Stream(blend, d, reinterpret_cast<std::uint8_t*>(to) + i);
  }
}

// Loads that share their step need no multiplication each.
template <bool shuffles, int count, bool share_step>
void stream_periods(const Pattern& pattern, Index begin, Index end) {
  const std::span lines(pattern.lines);
  for (Index period = begin; period < end; ++period) {
    const Moving<const std::byte>* loads = pattern.loads.data();
    const Pattern::Mask* masks = pattern.masks.data();
    const Index shift = period * loads->step;
    const auto address = [=](const Moving<const std::byte>& load) {
      return share_step ? load.first + shift : load.in(period);
    };
    for (const Pattern::Line& line : lines) {
      hwy::Prefetch(address(line.prefetched));
      std::byte* to = line.to.in(period);
#pragma GCC unroll 2
      for (Index i = 0; i < line_bytes; i += blend_bytes) {
        if constexpr (shuffles) {
          stream_shuffles<count>(loads, masks, address, to + i);
        } else {
          stream_blend<count>(loads, masks, address, to + i);
        }
        loads += shuffles ? 2 * count : count;
        masks += shuffles ? count : count - 1;
      }
    }
  }
}

template <bool share_step>
auto kernel_for(const Pattern& pattern) {
  static_assert(most_shuffles == 5);
  switch (pattern.shuffles) {
    case 2: return stream_periods<true, 2, share_step>;
    case 3: return stream_periods<true, 3, share_step>;
    case 4: return stream_periods<true, 4, share_step>;
    case 5: return stream_periods<true, 5, share_step>;
    default:
      return pattern.loads_per_blend == 2 ? stream_periods<false, 2, share_step>
                                          : stream_periods<false, 4, share_step>;
  }
}

void blend_periods(const Pattern& pattern, Index begin, Index end) {
  (pattern.share_step ? kernel_for<true>(pattern) : kernel_for<false>(pattern))(pattern, begin,
                                                                                end);
}

}  // namespace
}  // namespace kj::copy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kj::copy {

HWY_EXPORT(blend_periods);

void stream_blends(const Pattern& pattern, std::int64_t begin, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(blend_periods)(pattern, begin, end);
}

}  // namespace kj::copy
#endif
