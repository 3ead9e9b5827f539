// What a whole report comes to. The exit status and every view take it from here.
#pragma once

#include <cstdint>
#include <string>

#include "base/system/errors.hpp"
#include "model/reports/report.hpp"

namespace kj {

enum class RunVerdict : std::uint8_t { pass, fail, inconclusive };

constexpr auto names_of(RunVerdict) { return std::array{"pass", "fail", "inconclusive"}; }

struct Conclusion {
  RunVerdict verdict = RunVerdict::inconclusive;
  bool is_partial = false;  ///< A solution that could have failed the run left some cases out.
  Words doubts{};           ///< Each makes it inconclusive, unless it has failed.
  Words not_covered{};      ///< What was left out without changing the verdict.
  Words marks{};            ///< The solutions whose work a library did.

  [[nodiscard]] ExitStatus exit_status() const;
  /// The marks, what was not covered and the doubts, each with a label.
  [[nodiscard]] Words caveats() const;
};

Conclusion conclusion_of(const Report& report);

}  // namespace kj
