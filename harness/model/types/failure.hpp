// Verdicts, and the reason for any verdict but a pass.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/system/enum_names.hpp"
#include "model/types/error_map.hpp"

namespace kj {

enum class Verdict : std::uint8_t {
  pass,
  wrong_answer,
  compile_error,
  crash,
  timeout,
  out_of_memory,
  violation,
  unsupported,
  skipped
};

constexpr auto names_of(Verdict) {
  return std::array{"pass",          "wrong_answer", "compile_error", "crash",  "timeout",
                    "out_of_memory", "violation",    "unsupported",   "skipped"};
}

/// True if the solution is at fault.
constexpr bool is_fault(Verdict verdict) {
  return verdict != Verdict::pass && verdict != Verdict::unsupported && verdict != Verdict::skipped;
}

/// The first wrong element, in row-major order. Values are text, which holds NaN and 64-bit
/// integers.
struct BadElement {
  int output = 0;
  std::vector<std::int64_t> index{};
  std::string expected{};
  std::string got{};
  double bound = 0;               ///< 0 where the comparison is exact.
  std::optional<ErrorMap> map{};  ///< Of its output, if every element of that was checked.
};

/// What another suite's own comparison says of outputs, on that suite's own inputs.
struct SuiteRule {
  bool passed = false;
  std::string message{};
};

/// Thrown to end one solution's work on one case, and caught by the loop over solutions.
struct Failure {
  Verdict verdict = Verdict::crash;
  std::string cause{};
  std::string output{};  ///< What the solution or its compiler printed.
  std::optional<BadElement> element{};
  bool at_load = false;  ///< Before any case was seen, so every case would fare the same.
  /// The verdict is then `skipped`: a full disk, a failed fork or a kill says nothing of a
  /// solution.
  bool is_machines = false;
  bool outlasted_compiling = false;  ///< A timeout that took minutes.
};

inline Failure machine_fault(std::string cause, std::string output = "") {
  return {.verdict = Verdict::skipped,
          .cause = std::move(cause),
          .output = std::move(output),
          .is_machines = true};
}

}  // namespace kj
