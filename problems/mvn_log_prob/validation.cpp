// What the statement asks of the values of a given matrix.
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "algebra.hpp"

namespace mvn_log_prob {
namespace {

// Each of these returns what is wrong with the matrix, or nothing.
using Fault = std::optional<std::string>;

Fault check_entries(const Matrix& a, Param param) {
  const double smallest = a.tensor.dtype == kj::DType::float32 ? std::numeric_limits<float>::min()
                                                               : std::numeric_limits<double>::min();
  for (Index i = 0; i < a.size(); ++i) {
    for (Index j = 0; j < a.size(); ++j) {
      if (!std::isfinite(a(i, j))) {
        return fmt::format("is not finite: entry ({}, {}) is {}", i, j, a(i, j));
      }
    }
    if (a(i, i) <= 0) {
      return fmt::format(
          "{}: entry ({}, {}) is {}",
          param == Param::scale_tril ? "needs a positive diagonal" : "is not positive definite", i,
          i, a(i, i));
    }
    if (a(i, i) < smallest) {
      return fmt::format("has a denormal on its diagonal: entry ({0}, {0}) is {1} (rescale it)", i,
                         a(i, i));
    }
  }
  return std::nullopt;
}

Fault check_triangular(const Matrix& a) {
  for (Index i = 0; i < a.size(); ++i) {
    for (Index j = i + 1; j < a.size(); ++j) {
      if (a(i, j) != 0) {
        return fmt::format("is not lower triangular: entry ({}, {}) is {}, not 0", i, j, a(i, j));
      }
    }
  }
  return std::nullopt;
}

Fault check_positive_definite(const Matrix& a, Param param) {
  const double epsilon = kj::epsilon(a.tensor.dtype);
  for (Index i = 0; i < a.size(); ++i) {
    for (Index j = 0; j < i; ++j) {
      if (a.asymmetry(i, j) > 16 * static_cast<double>(a.size() + 8) * epsilon) {
        return fmt::format("is not symmetric: entry ({0}, {1}) is {2} but ({1}, {0}) is {3}", i, j,
                           a(i, j), a(j, i));
      }
    }
  }
  const std::optional<Factors> factors = factorise(a, param);
  if (!factors) return "is not positive definite: its Cholesky factorisation meets a pivot <= 0";
  for (Index i = 0; i < a.size(); ++i) {
    if (factors->variances[i] * factors->precisions[i] * epsilon > 0.25) {
      return fmt::format(
          "is not positive definite to {} precision: rounding can make row {} depend on the others "
          "(add to the diagonal, or give scale_tril)",
          kj::to_string(a.tensor.dtype), i);
    }
  }
  return std::nullopt;
}

}  // namespace

void validate_values(const kj::Case& item, kj::Tensors inputs) {
  const kj::Tensor& matrices = inputs[2];
  if (!item.inputs[2].is_given() || matrices.count() == 0) return;
  const Param param = param_of(item);
  const kj::Shape batch = distinct_batch(matrices);
  kj::Shape position(batch.size());
  do {
    const Matrix a{matrices, kj::offset_of(position, matrices.strides)};
    Fault fault = check_entries(a, param);
    if (!fault) {
      fault = param == Param::scale_tril ? check_triangular(a) : check_positive_definite(a, param);
    }
    if (fault) {
      const std::string where = batch.empty() ? "" : " at batch index " + kj::to_string(position);
      throw kj::InvalidCase(
          fmt::format("the {} matrix{} {}", item.attrs.text("param"), where, *fault));
    }
  } while (kj::advance(position, batch));
}

}  // namespace mvn_log_prob
