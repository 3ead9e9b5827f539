// What a wrong output looks like, in words that point to the mistake.
#pragma once

#include <functional>
#include <string>

#include "kjudge/problem.hpp"

namespace kj {

/// Where the wrong elements of one output lie.
class ErrorPattern {
 public:
  void add(Dims position, bool is_unwritten, bool is_zero);
  void merge(const ErrorPattern& other);

  [[nodiscard]] std::int64_t count() const { return count_; }
  /// Such as "all are in the last 3 rows". Empty if nothing stands out. It holds only if every
  /// element was checked.
  [[nodiscard]] std::string place(Dims shape) const;
  /// Such as "all are 0". Empty if their values have nothing in common.
  [[nodiscard]] std::string values(DType dtype) const;

 private:
  /// Of the wrong elements' indices along one dimension.
  struct Indices {
    std::int64_t least, most, bits_in_all, bits_in_any;
  };

  void include(std::size_t dim, Indices indices);

  std::vector<Indices> dims_;
  std::int64_t count_ = 0;
  std::int64_t unwritten_ = 0;
  std::int64_t zeros_ = 0;
};

/// Gives the reference on inputs that are rounded to a precision, such as "bf16", or nothing.
using RoundedReference = std::function<Reference(const std::string& precision)>;

/// Says so if the errors of `got` are about as large as rounding the inputs would make them.
std::string precision_hint(const Tensor& got, int output, const Reference& exact,
                           const RoundedReference& rounded);

}  // namespace kj
