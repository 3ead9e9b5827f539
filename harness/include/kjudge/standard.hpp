// What most problems need of generators and error bounds. See docs/problems.md.
#pragma once

#include <cmath>
#include <mutex>
#include <string>
#include <vector>

#include "kjudge/problem.hpp"

namespace kj {

/// The fills of standard_generator:
///
///   normal   bell-shaped, with variance 1; integers are 16 times that, rounded
///   ties     whole numbers from -2 to 2
///   sparse   `normal` in one element of 64 and else 0, on which the bound of a long sum is tight
///   uniform  from 0 to 1; integers from 0 to 15
///   large    100 times `normal`, so that a careless exponential overflows
///   special  `normal`, with NaN and both infinities planted in it
///   tiny     `normal`, scaled down until a misplaced epsilon shows
///   huge     `normal`, scaled up until an exponential of the dtype's arithmetic overflows
///   offset   `normal` far from 0, on one side for each call, where a one-pass variance cancels
///   ends     large where any index is first or last, and else small, so that a dropped term shows
///   varied   `normal`, with a sign, scale and offset for each call, and inside the same range
///   rare_ties, rare_large, rare_special   `varied`, with such a value in about one element of
///   1,024
std::vector<std::string> standard_fills();

/// For a problem with standard `fills`. All but the first are planted, unless it says which. If the
/// first is `normal`, timed rounds get `varied`, and the rare form of each planted one.
void add_standard_timed_fills(Problem& problem);

/// Fills each input, of any dtype and layout, by its `fill`.
Generator standard_generator(const Case& item, Noise fixed);

/// An element of a real dtype.
double number_at(const Tensor& tensor, Dims position);

/// What many elements of a reference share, such as the sum of each row. Each is worked out on
/// first use, since a timed round asks for few. Threads and copies share them.
template <class T>
class Memo {
 public:
  Memo(std::int64_t count, std::function<T(std::int64_t)> compute)
      : slots_(std::make_shared<std::vector<Slot>>(count)), compute_(std::move(compute)) {}

  const T& operator[](std::int64_t index) const {
    Slot& slot = (*slots_)[index];
    std::call_once(slot.once, [&] { slot.value = compute_(index); });
    return slot.value;
  }

 private:
  struct Slot {
    std::once_flag once;
    T value{};
  };

  std::shared_ptr<std::vector<Slot>> slots_;
  std::function<T(std::int64_t)> compute_;
};

/// A sum that knows how far from it honest arithmetic can end up, in any order.
class Sum {
 public:
  void add(double term) {
    value_ += term;
    magnitude_ += std::abs(term);
    terms_ += term != 0 ? 1 : 0;
  }

  [[nodiscard]] double value() const { return value_; }

  /// (n + roundings) ε Σ|term|, for n nonzero terms that each took `roundings` to make in `dtype`.
  /// ε is twice the unit roundoff, which leaves room for this sum's own error in float64.
  [[nodiscard]] double bound(DType dtype, double roundings = 1) const {
    return (terms_ + roundings) * (epsilon(dtype) * magnitude_ + underflow(dtype));
  }

  [[nodiscard]] Expected expected(DType dtype, double roundings = 1) const {
    return Expected::near(value_, bound(dtype, roundings));
  }

  /// The smallest normal number: what is lost where smaller ones are flushed to zero.
  static constexpr double underflow(DType dtype) {
    if (dtype == DType::float16) return 0x1p-14;
    return epsilon(dtype) > 0x1p-52 ? 0x1p-126 : 0x1p-1022;
  }

 private:
  double value_ = 0;
  double magnitude_ = 0;
  double terms_ = 0;
};

}  // namespace kj
