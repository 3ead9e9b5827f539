// A task is a case that has passed validation, with all that the judge needs to know about it.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "base/system/text.hpp"
#include "kjudge/problem.hpp"
#include "model/types/kinds.hpp"

namespace kj {

namespace limits {
inline constexpr std::size_t dimensions = 16;
inline constexpr std::size_t tensors = 1024;  // inputs, and again outputs
inline constexpr std::int64_t elements = std::int64_t{1} << 34;
inline constexpr std::int64_t span_bytes = std::int64_t{1} << 44;
inline constexpr std::int64_t offset = 1 << 20;
inline constexpr int ranks = 4096;
inline constexpr int nesting = 32;
inline constexpr int precision_copies = 9;  // of a call's tensors, for the bounds under --precision
inline constexpr std::int64_t case_file_bytes = 256 << 20;
}  // namespace limits

/// One tensor of a case file's `expect`. Both lists are in row-major order.
struct ExpectedTensor {
  TensorSpec spec;
  bool has_strides = false;
  Values rounded;                             ///< To the dtype.
  std::vector<std::complex<double>> precise;  ///< As written; for floating and complex dtypes only.
};

struct Task {
  const Problem* problem = nullptr;
  Case item{};
  std::vector<TensorSpec> outputs{};
  std::vector<ExpectedTensor> expect{};
  /// Of the problem, attrs, inputs and ranks; not of the name.
  std::string hash{};
  std::string file{};  ///< Empty for a built-in case.
  int line = 0;
  CaseKind kind = CaseKind::edge;
  std::string precision{};  ///< If set, the bounds allow for operands that are rounded to it.

  Attrs stated_attrs{};  ///< Without the defaults and what the problem derives.

  std::vector<int> in_place{};  ///< See Problem. Empty if no output is.

  /// `run` times benchmarks and the user's own cases.
  [[nodiscard]] bool is_timed() const {
    return kind == CaseKind::benchmark || kind == CaseKind::file;
  }
  [[nodiscard]] bool has_given_input() const;
  /// The fills that a timed case is checked with as well, if its inputs are the timed distribution.
  [[nodiscard]] Words planted_fills() const;
  /// The fill of its timed rounds. Empty for the case's own.
  [[nodiscard]] std::string timed_fill() const;
  [[nodiscard]] std::vector<TensorSpec> input_specs() const;
  /// The memory that one call's inputs and outputs take, gaps included.
  [[nodiscard]] std::int64_t input_bytes() const;
  [[nodiscard]] std::int64_t output_bytes() const;
  /// With room for a solution that makes its result before handing it over.
  [[nodiscard]] std::int64_t needed_bytes() const {
    return (input_bytes() + 2 * output_bytes()) *
           (precision.empty() ? 1 : 1 + limits::precision_copies);
  }
  /// The elements that one call touches, and the operations that it does.
  [[nodiscard]] double work() const;
};

/// Throws InvalidCase if the tensor is malformed or beyond the limits.
void validate_spec(const TensorSpec& spec);

/// The dimensions by falling stride, as `permuted` takes them.
Shape stride_order(const TensorSpec& spec);

/// Without gaps or overlap, in any order of dimensions.
bool is_dense(const TensorSpec& spec);

/// A name that a problem's earlier task has gets "#2", and so on.
void number_repeated_names(std::vector<Task>& tasks);

/// Fills in the defaults, and holds the case to the limits and to the problem's statement. Throws
/// InvalidCase. Values are not looked at.
Task make_task(const Problem& problem, Case item);

}  // namespace kj
