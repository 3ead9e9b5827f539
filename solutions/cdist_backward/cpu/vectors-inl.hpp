// The vectors of the kernels, and small tools for them.
#if defined(CDIST_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CDIST_VECTORS_INL
#undef CDIST_VECTORS_INL
#else
#define CDIST_VECTORS_INL
#endif

#include <hwy/highway.h>

#include "operands.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
inline constexpr Index lanes = hn::MaxLanes(Tag<T>());

/// The fallbacks for old CPUs get no unrolling and fewer special norms, which saves compile time.
/// An older target has a higher bit.
inline constexpr bool is_tuned_target =
    HWY_TARGET != HWY_EMU128 && !(HWY_ARCH_X86 && HWY_TARGET >= HWY_SSE4);

template <class T>
HWY_INLINE Vec<T> all(double value) {
  return hn::Set(Tag<T>(), static_cast<T>(value));
}

/// `value`, but 0 where `test` is 0.
template <class V>
HWY_INLINE V unless_zero(V test, V value) {
  return hn::IfThenZeroElse(hn::Eq(test, hn::Zero(hn::DFromV<V>())), value);
}

/// Makes the compiler form `vector` here, once.
template <class V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
  asm volatile("" : "+v"(vector.raw));
#endif
  return vector;
}

template <Index count, class Visit>
HWY_INLINE void unrolled(const Visit& visit) {
#pragma GCC unroll 8
  for (Index n = 0; n < count; ++n) visit(n);
}

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
