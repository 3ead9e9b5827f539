#include "fft_plan.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace irfft2 {
namespace {

// A place is a cache line, so multiples of this stride reach only a few of the cache's sets.
constexpr Index crowding_stride = 16;

// Divides out of `length` the primes up to `limit`.
Index without_primes(Index length, Index limit) {
  for (Index prime = 2; prime <= limit; ++prime) {
    while (length % prime == 0) length /= prime;
  }
  return length;
}

// The fewest fixed radices, none above `limit`, whose product is `length`; of those, the most
// alike. Empty if there are none.
std::vector<int> best_fixed_radices(Index length, int limit) {
  const auto cost = [](const std::vector<int>& radices) {
    return std::pair(radices.size(), std::reduce(radices.begin(), radices.end()));
  };
  std::vector<int> best;
  for (const int radix : fixed_radices) {
    if (radix > limit || length % radix != 0) continue;
    std::vector<int> radices = best_fixed_radices(length / radix, radix);
    if (radices.empty() && length > radix) continue;
    radices.insert(radices.begin(), radix);
    if (best.empty() || cost(radices) < cost(best)) best = radices;
  }
  return best;
}

// Largest first: the first stage has no twiddles.
std::vector<int> radices_of(Index length) {
  Index rough = without_primes(length, 5);
  std::vector<int> radices = best_fixed_radices(length / rough, fixed_radices[0]);
  for (int prime = 7; rough > 1; ++prime) {
    for (; rough % prime == 0; rough /= prime) radices.push_back(prime);
  }
  std::ranges::sort(radices, std::greater{});
  return radices;
}

template <class T>
Stage<T> make_stage(int radix, Index length, Index stride) {
  Stage<T> stage{radix, length, stride, {}, {}};
  stage.twiddles.reserve(length * (radix - 1));
  for (Index q = 0; q < length; ++q) {
    for (Index j = 1; j < radix; ++j) stage.twiddles.push_back(root<T>(j * q, radix * length));
  }
  if (std::ranges::count(fixed_radices, radix) == 0) {
    for (Index j = 0; j < radix; ++j) stage.roots.push_back(root<T>(j, radix));
  }
  return stage;
}

}  // namespace

template <class T>
std::complex<T> root(Index turns, Index length) {
  using Wide = std::conditional_t<std::is_same_v<T, float>, double, long double>;
  const Wide angle =
      2 * std::numbers::pi_v<Wide> * static_cast<Wide>(turns) / static_cast<Wide>(length);
  return {static_cast<T>(std::cos(angle)), static_cast<T>(std::sin(angle))};
}

template <class T>
MixedRadix<T>::MixedRadix(Index size) : length(size) {
  for (const int radix : radices_of(size)) {
    const Index inner = std::ssize(input_place);
    const Index stride = places % crowding_stride == 0 ? places + 1 : places;
    stages.push_back(make_stage<T>(radix, inner, stride));
    std::vector<std::int32_t> inputs(inner * radix);
    output_place.resize(inner * radix);
    for (Index i = 0; i < inner * radix; ++i) {
      inputs[i] = static_cast<std::int32_t>(i % radix * stride + input_place[i / radix]);
      output_place[i] = static_cast<std::int32_t>(i / inner * stride + output_place[i % inner]);
    }
    input_place = std::move(inputs);
    places = stride * radix;
  }
}

bool has_large_prime(Index length) { return without_primes(length, largest_prime_radix) > 1; }

Index convolution_length(Index length, Index step) {
  Index padded = divide_up(2 * length - 1, step) * step;
  while (without_primes(padded, 5) != 1) padded += step;
  return padded;
}

Index strand_count(Index length, Index lanes) {
  const auto fill = [&](Index count) {
    return static_cast<double>(count) / static_cast<double>(divide_up(count, lanes));
  };
  Index best = 1;
  for (Index count = 2; count <= std::min<Index>(largest_prime_radix, length / lanes); ++count) {
    if (length % count == 0 && fill(count) > fill(best)) best = count;
  }
  return best;
}

template <class T>
std::vector<std::complex<T>> chirp(Index length) {
  std::vector<std::complex<T>> values(length);
  for (Index n = 0; n < length; ++n) values[n] = root<T>(n * n % (2 * length), 2 * length);
  return values;
}

template std::complex<float> root(Index turns, Index length);
template std::complex<double> root(Index turns, Index length);
template struct MixedRadix<float>;
template struct MixedRadix<double>;
template std::vector<std::complex<float>> chirp(Index length);
template std::vector<std::complex<double>> chirp(Index length);

}  // namespace irfft2
