// nvcuda::wmma, with the fragments of compute capability 8.0.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "emulated/ptx.hpp"
#include "emulated/wmma.hpp"

namespace nvcuda::wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}  // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

namespace detail {

using kj::emulator::Element;
using kj::emulator::Role;

template <Element kind, class Stored, int packed = 1, class InMemory = Stored>
struct Described {
  static constexpr Element element = kind;
  static constexpr int per_word = packed;
  using Storage = Stored;
  using Memory = InMemory;
};

template <class T>
struct Traits;
template <>
struct Traits<experimental::precision::b1> : Described<Element::b1, unsigned, 32, void> {};
template <>
struct Traits<experimental::precision::s4> : Described<Element::s4, int, 8, void> {};
template <>
struct Traits<experimental::precision::u4> : Described<Element::u4, unsigned, 8, void> {};
template <>
struct Traits<signed char> : Described<Element::s8, signed char> {};
template <>
struct Traits<unsigned char> : Described<Element::u8, unsigned char> {};
template <>
struct Traits<int> : Described<Element::s32, int> {};
template <>
struct Traits<__half> : Described<Element::f16, __half> {};
template <>
struct Traits<__nv_bfloat16> : Described<Element::bf16, __nv_bfloat16> {};
template <>
struct Traits<precision::tf32> : Described<Element::tf32, float> {};
template <>
struct Traits<float> : Described<Element::f32, float> {};
template <>
struct Traits<double> : Described<Element::f64, double> {};

constexpr bool accumulates(Element sum, Element factor) {
  if (factor <= Element::u8) return sum == Element::s32;
  if (factor == Element::f64) return sum == Element::f64;
  if (factor == Element::s32 || factor == Element::f32) return false;
  return sum == Element::f32 || (sum == Element::f16 && factor == Element::f16);
}

constexpr bool has_shape(Element factor, int m, int n, int k) {
  if (factor == Element::b1) return m == 8 && n == 8 && k == 128;
  if (factor <= Element::u4) return m == 8 && n == 8 && k == 32;
  if (factor == Element::f64) return m == 8 && n == 8 && k == 4;
  if (factor == Element::tf32) return m == 16 && n == 16 && k == 8;
  if (factor == Element::s32 || factor == Element::f32) return false;
  return k == 16 && m * n == 256 && m >= 8 && n >= 8;
}

constexpr bool exists(Role role, Element element, int m, int n, int k) {
  if (role != Role::accumulator) return has_shape(element, m, n, k);
  for (int i = 0; i <= static_cast<int>(Element::f64); ++i) {
    const auto factor = static_cast<Element>(i);
    if (accumulates(element, factor) && has_shape(factor, m, n, k)) return true;
  }
  return false;
}

}  // namespace detail

template <class Use, int m, int n, int k, class T, class Layout = void>
class fragment {
  using Traits = detail::Traits<T>;
  using Role = detail::Role;
  static constexpr Role role = std::is_same_v<Use, matrix_a>   ? Role::a
                               : std::is_same_v<Use, matrix_b> ? Role::b
                                                               : Role::accumulator;
  static constexpr int rows = role == Role::b ? k : m, columns = role == Role::a ? k : n;
  static_assert(detail::exists(role, Traits::element, m, n, k),
                "wmma has no fragment of this shape and type");
  static_assert(std::is_void_v<Layout> == (role == Role::accumulator),
                "matrix_a and matrix_b need a layout, and an accumulator takes none");
  static_assert(Traits::per_word == 1 || std::is_same_v<Layout, row_major> == (role == Role::a),
                "below 8 bits, matrix_a must be row_major and matrix_b col_major");

 public:
  using element_type = T;
  using storage_element_type = typename Traits::Storage;
  enum {
    num_elements = std::is_same_v<T, __half> && role != Role::accumulator ? 16 : rows * columns / 32
  };
  enum { num_storage_elements = num_elements / Traits::per_word };
  static constexpr kj::emulator::FragmentKind kind{role, Traits::element, rows, columns,
                                                   num_elements};

  alignas(4) alignas(storage_element_type) storage_element_type x[num_storage_elements];
};

inline float __float_to_tf32(float value) {
  using namespace kj::emulator;
  ptx("cvt.rna.tf32.f32 %0, %0;", ptx_inout(value));
  return value;
}

template <class Use, int m, int n, int k, class T, class Layout>
void fill_fragment(fragment<Use, m, n, k, T, Layout>& target,
                   typename detail::Traits<T>::Storage value) {
  if constexpr (constexpr int count = detail::Traits<T>::per_word; count > 1) {
    constexpr unsigned mask = (1U << 32 / count) - 1;
    value = (value & mask) * (~0U / mask);
  }
  for (auto& element : target.x) element = value;
}

// These are always inlined, so that the runtime's return address lies in the kernel.
template <class Use, int m, int n, int k, class T, class Layout>
[[gnu::always_inline]] inline void load_matrix_sync(
    fragment<Use, m, n, k, T, Layout>& target, const typename detail::Traits<T>::Memory* matrix,
    unsigned stride) {
  static_assert(!std::is_void_v<Layout>, "loading an accumulator needs a layout");
  kj::emulator::load_fragment(target.kind, target.x, matrix, stride,
                              std::is_same_v<Layout, row_major>);
}

template <int m, int n, int k, class T>
[[gnu::always_inline]] inline void load_matrix_sync(
    fragment<accumulator, m, n, k, T>& target, const typename detail::Traits<T>::Memory* matrix,
    unsigned stride, layout_t layout) {
  kj::emulator::load_fragment(target.kind, target.x, matrix, stride, layout == mem_row_major);
}

template <int m, int n, int k, class T>
[[gnu::always_inline]] inline void store_matrix_sync(
    typename detail::Traits<T>::Memory* matrix, const fragment<accumulator, m, n, k, T>& source,
    unsigned stride, layout_t layout) {
  kj::emulator::store_fragment(source.kind, source.x, matrix, stride, layout == mem_row_major);
}

template <int m, int n, int k, class D, class T, class C, class LayoutA, class LayoutB>
void mma_sync(fragment<accumulator, m, n, k, D>& d,
              const fragment<matrix_a, m, n, k, T, LayoutA>& a,
              const fragment<matrix_b, m, n, k, T, LayoutB>& b,
              const fragment<accumulator, m, n, k, C>& c, bool saturates = false) {
  constexpr auto factor = detail::Traits<T>::element;
  static_assert(detail::accumulates(detail::Traits<D>::element, factor) &&
                    detail::accumulates(detail::Traits<C>::element, factor),
                "wmma cannot add products of this type into this accumulator");
  kj::emulator::multiply_fragments({d.kind, a.kind, b.kind, c.kind, saturates, false}, d.x, a.x,
                                   b.x, c.x);
}

template <int m, int n, int k>
void bmma_sync(fragment<accumulator, m, n, k, int>& d,
               const fragment<matrix_a, m, n, k, experimental::precision::b1, row_major>& a,
               const fragment<matrix_b, m, n, k, experimental::precision::b1, col_major>& b,
               const fragment<accumulator, m, n, k, int>& c,
               experimental::bmmaBitOp operation = experimental::bmmaBitOpXOR,
               experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
  kj::emulator::multiply_fragments(
      {d.kind, a.kind, b.kind, c.kind, false, operation == experimental::bmmaBitOpXOR}, d.x, a.x,
      b.x, c.x);
}

}  // namespace nvcuda::wmma
