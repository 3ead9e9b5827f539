// The tables of an in-place inverse FFT of any length. Its elements are whole vectors, so they may
// lie in any order at no cost: tables say where the caller puts each input and finds each output.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "distributed_irfft2/geometry.hpp"

namespace irfft2 {

/// The radices that have a butterfly of their own.
inline constexpr std::array<int, 7> fixed_radices{10, 8, 6, 5, 4, 3, 2};
/// Up to here a prime is summed directly. Beyond it Bluestein's algorithm is quicker.
inline constexpr int largest_prime_radix = 113;

/// Joins `radix` transforms of `length` elements, which start `stride` places apart.
template <class T>
struct Stage {
  int radix;
  Index length, stride;
  std::vector<std::complex<T>> twiddles;  ///< radix - 1 for each element.
  std::vector<std::complex<T>> roots;     ///< Of unity, for a radix that is not fixed.
};

/// Decimation in time.
template <class T>
struct MixedRadix {
  explicit MixedRadix(Index size);

  Index length;
  Index places = 1;  ///< The length, and gaps that keep a butterfly out of a single cache set.
  std::vector<Stage<T>> stages;  ///< Innermost first.
  std::vector<std::int32_t> input_place{0}, output_place{0};
};

/// Whether one of its prime factors is too large for a radix.
bool has_large_prime(Index length);

/// That of the convolution by which Bluestein's algorithm transforms `length` points: a multiple of
/// `step`, with no prime factor above 5.
Index convolution_length(Index length, Index step);

/// The small divisor of `length` that leaves the fewest lanes empty, and a quotient of at least
/// `lanes`.
Index strand_count(Index length, Index lanes);

/// exp(2πi turns / length)
template <class T>
std::complex<T> root(Index turns, Index length);

/// exp(πi n² / length) for each n.
template <class T>
std::vector<std::complex<T>> chirp(Index length);

}  // namespace irfft2
