// Builds the kernels for every vector target and kind of key.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "argmin/cpu/kernels.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "argmin/cpu/columns-inl.hpp"
#include "argmin/cpu/long_rows-inl.hpp"
#include "argmin/cpu/narrow_columns-inl.hpp"
#include "argmin/cpu/short_rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace argmin::HWY_NAMESPACE {

template <class Keys>
void rows(const Panel& panel, Minima minima) {
  static_assert(piece_vectors * HWY_MAX_BYTES <= short_row_bytes);
  const bool is_short =
      panel.length * panel.element_bytes < std::max(piece_vectors * HWY_MAX_BYTES, 128);
  (is_short ? short_rows<Keys> : long_rows<Keys>)(panel, minima);
}

template <class Keys>
constexpr Kernels kernels_with{rows<Keys>, columns<Keys>, narrow_columns<Keys>};

Kernels target_kernels(kj::DType dtype) {
  switch (dtype) {
    case kj::DType::float16:
    case kj::DType::bfloat16: return kernels_with<FloatKeys<std::int16_t>>;
    case kj::DType::float32: return kernels_with<FloatKeys<std::int32_t>>;
    case kj::DType::float64: return kernels_with<FloatKeys<std::int64_t>>;
    case kj::DType::uint8:
    case kj::DType::int8: return kernels_with<IntegerKeys<std::int8_t>>;
    case kj::DType::int16: return kernels_with<IntegerKeys<std::int16_t>>;
    case kj::DType::int32: return kernels_with<IntegerKeys<std::int32_t>>;
    case kj::DType::int64: return kernels_with<IntegerKeys<std::int64_t>>;
    default: return {};
  }
}

}  // namespace argmin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argmin {

HWY_EXPORT(target_kernels);

Kernels kernels_for(kj::DType dtype) {
  const Kernels kernels = HWY_DYNAMIC_DISPATCH(target_kernels)(dtype);
  if (kernels.rows == nullptr) throw kj::Unsupported(kj::to_string(dtype) + " has no order");
  return kernels;
}

}  // namespace argmin
#endif
