// What a whole report comes to. The exit status and every view take it from here.
#pragma once

#include <cstdint>
#include <string>

#include "model/reports/report.hpp"
#include "report/rendering/grid.hpp"

namespace kj {

enum class RunVerdict : std::uint8_t { pass, fail, inconclusive };

std::string to_string(RunVerdict verdict);

struct Conclusion {
  RunVerdict verdict = RunVerdict::inconclusive;
  Cell headline{};      ///< "Failed: 1 slower, 4 same"
  Words doubts{};       ///< Each makes it inconclusive, unless it has failed.
  Words not_covered{};  ///< What was left out without changing the verdict.

  [[nodiscard]] ExitStatus exit_status() const;
  /// The doubts and what was not covered, each with a label.
  [[nodiscard]] Words caveats() const;
};

Conclusion conclusion_of(const Report& report);

}  // namespace kj
