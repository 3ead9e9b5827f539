// What the engine needs of a problem from another suite, such as KernelBench. See docs/suites.md.
#pragma once

#include <optional>
#include <string>

#include "model/types/verifier.hpp"

namespace kj {

struct SizeLimits {
  std::optional<double> bytes{};  ///< Of the inputs, weights and outputs together.
  std::optional<double> work{};   ///< Elements and operations.
};

/// Why a failure at scaled sizes may be no fault.
struct SizeDoubt {
  std::string sizes;         ///< Those that the solution may be written for, in words.
  std::optional<Case> item;  ///< A case that has them, unless it would be too large.
};

/// The fill that stands for the suite's own inputs.
inline constexpr const char* suite_fill = "suite";

class SuiteProblem {
 public:
  virtual ~SuiteProblem() = default;

  /// As small as it must be, or can be. A case that is not timed and stays too large gives nothing.
  virtual std::optional<Case> scaled(const Case& item, SizeLimits limits) = 0;
  /// "batch_size from 4096 to 64". Empty at the original sizes.
  virtual std::string changed_sizes(const Case& item) = 0;
  virtual std::optional<SizeDoubt> size_doubt(const Case& item, const std::string& source) = 0;
};

/// Null for any other problem. Its verifier's objection() is the suite's own rule.
inline SuiteProblem* as_suite(const Problem& problem) {
  return dynamic_cast<SuiteProblem*>(problem.verifier.get());
}

}  // namespace kj
