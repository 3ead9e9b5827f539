// Fills a strided tensor from a pure function of the element's logical index.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>

#include "kjudge/random.hpp"
#include "kjudge/tensor.hpp"

namespace kj {

/// Where a tensor lies in a larger one, as a rank's slice does. Empty for a whole tensor.
struct Window {
  Dims whole_shape{};
  Dims origin{};
};

/// Elements along one dimension: the i-th is at `offset + i * stride` and has the logical row-major
/// index `index + i * index_step`.
struct Run {
  std::int64_t offset, stride, index, index_step, length;
};

/// Covers `layout` with runs, in memory order and on several threads. A dimension with stride 0 is
/// visited at its first position only.
void for_each_run(const Layout& layout, const Window& window,
                  const std::function<void(const Run&)>& body);

/// The secret sign, scale and offset of one timed call's bell-shaped values.
struct Variation {
  double scale = 1;
  double shift = 0;  ///< Before scaling. At 3.5 the values have one sign.

  /// The size of the scale is from 2^`least_exponent` to 2^`most_exponent`.
  static Variation draw(Noise content, int least_exponent = -6, int most_exponent = 3) {
    Random random(content.stream(0x76617279));
    const auto exponent = static_cast<int>(random.between(least_exponent, most_exponent - 1));
    const double size = std::ldexp(1 + random.uniform(), exponent);
    const double sign = random.chance(0.5) ? 1 : -1;
    const double between = 3.5 * random.uniform();
    return {sign * size, random.pick({0.0, between, 3.5, 3.5})};
  }
  /// One that keeps the values inside the bell's own range.
  static Variation draw_inside(Noise content) {
    Variation drawn = draw(content, -2, 0);
    drawn.scale /= 1 + drawn.shift / 3.4;
    return drawn;
  }

  [[nodiscard]] double operator()(double bell) const { return scale * (bell + shift); }
};

namespace detail {
// These work on local copies, which the compiler knows that stores through `out` leave alone.
template <class T, class Value>
void fill_strided(T* out, Run run, const Value& shared) {
  const Value value = shared;
  for (std::int64_t i = 0; i < run.length; ++i)
    out[i * run.stride] = static_cast<T>(value(run.index + i * run.index_step));
}

template <class T, class Value>
void fill_plain(T* __restrict out, std::int64_t first, std::int64_t length, const Value& shared) {
  const Value value = shared;
  for (std::int64_t i = 0; i < length; ++i) out[i] = static_cast<T>(value(first + i));
}

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
template <class... Arguments>
[[gnu::target("avx2"), gnu::flatten]] void fill_avx2(const Arguments&... arguments) {
  fill_plain(arguments...);
}
template <class... Arguments>
[[gnu::target("avx512f,avx512dq,avx512bw,avx512vl"), gnu::flatten]] void fill_avx512(
    const Arguments&... arguments) {
  fill_plain(arguments...);
}
template <class... Arguments>
void fill_widely(const Arguments&... arguments) {
  if (__builtin_cpu_supports("avx512bw")) return fill_avx512(arguments...);
  __builtin_cpu_supports("avx2") ? fill_avx2(arguments...) : fill_plain(arguments...);
}
#else
template <class... Arguments>
void fill_widely(const Arguments&... arguments) {
  fill_plain(arguments...);
}
#endif
}  // namespace detail

/// Sets each element to `value(index)`, where `index` is its logical row-major index.
template <class T, class Value>
void generate(const View<T>& tensor, const Value& value, const Window& window = {}) {
  for_each_run(tensor, window,
               [&](const Run& run) { detail::fill_strided(tensor.data + run.offset, run, value); });
}

/// The same, for a small `value` without branches, which is compiled for each width of vector. The
/// timed distribution should use it: making inputs takes longer than most kernels do.
template <class T, class Value>
void generate_quickly(const View<T>& tensor, const Value& value, const Window& window = {}) {
  for_each_run(tensor, window, [&](const Run& run) {
    T* out = tensor.data + run.offset;
    if (run.stride == 1 && run.index_step == 1)
      return detail::fill_widely(out, run.index, run.length, value);
    detail::fill_strided(out, run, value);
  });
}

}  // namespace kj
