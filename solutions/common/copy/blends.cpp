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

// Loads that share their step need no multiplication each.
template <int count, bool share_step>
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
      for (Index i = 0; i < line_bytes; i += blend_bytes, loads += count, masks += count - 1) {
        stream_blend<count>(loads, masks, address, to + i);
      }
    }
  }
}

void blend_periods(const Pattern& pattern, Index begin, Index end) {
  const auto two = pattern.share_step ? stream_periods<2, true> : stream_periods<2, false>;
  const auto four = pattern.share_step ? stream_periods<4, true> : stream_periods<4, false>;
  (pattern.loads_per_blend == 2 ? two : four)(pattern, begin, end);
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
