// Compiles the vector kernels for every instruction set.
#include "kernels.hpp"

#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cdist_backward/cpu/kernels.cpp"
#include <hwy/foreach_target.h>

// These come after foreach_target.h, which includes this file again for each target.
#include <hwy/highway.h>

#include "matrix_form-inl.hpp"
#include "narrow-inl.hpp"
#include "wide-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cdist::HWY_NAMESPACE {

template <class T, class Rule, bool both>
Kernels<T> kernels_of() {
  constexpr Index strip = wide_strip<T, both>;
  return {lanes<T>,
          wide_tile_rows<both>,
          strip,
          wide<T, Rule, both>,
          narrow<T, Rule, both>,
          pack_strips<T, strip>,
          transfer<T>};
}

template <class T, bool both>
Kernels<T> choose(Norm norm) {
  if (norm == Norm::one) return kernels_of<T, One<T>, both>();
  if (norm == Norm::two) {
    Kernels<T> kernels = kernels_of<T, Two<T>, both>();
    if constexpr (is_tuned_target && !both) kernels.matrix_form = matrix_form<T>;
    return kernels;
  }
  if (norm == Norm::infinity) return kernels_of<T, Infinity<T>, both>();
  if constexpr (is_tuned_target) {
    if (norm == Norm::half) return kernels_of<T, Half<T>, both>();
    if (norm == Norm::half_odd) return kernels_of<T, Multiplied<T, false>, both>();
    if (norm == Norm::whole) return kernels_of<T, Multiplied<T, true>, both>();
  }
  return kernels_of<T, General<T>, both>();
}

Kernels<float> float_kernels(Norm norm, bool both) {
  return both ? choose<float, true>(norm) : choose<float, false>(norm);
}
Kernels<double> double_kernels(Norm norm, bool both) {
  return both ? choose<double, true>(norm) : choose<double, false>(norm);
}

}  // namespace cdist::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cdist {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <>
Kernels<float> kernels_for(Norm norm, bool both) {
  return HWY_DYNAMIC_DISPATCH(float_kernels)(norm, both);
}

template <>
Kernels<double> kernels_for(Norm norm, bool both) {
  return HWY_DYNAMIC_DISPATCH(double_kernels)(norm, both);
}

}  // namespace cdist
#endif
