// One `kjudge check` or `kjudge run` in a process of its own, so that no problem can end an eval.
#pragma once

#include "base/system/files.hpp"
#include "base/system/process.hpp"
#include "model/reports/report.hpp"

namespace kj {

struct ChildOutcome {
  std::optional<Report> report{};  ///< Only a complete one.
  std::string error{};             ///< Why there is none.
  bool is_late = false;
  bool refused_input = false;  ///< It took a file for bad input before it had begun to judge.
};

class ChildJudge {
 public:
  /// `launch` has the arguments after the program's name. The report goes to `report_file`.
  ChildJudge(Launch launch, fs::path report_file, double budget_s);

  /// Nothing while it runs. Never blocks.
  std::optional<ChildOutcome> outcome();

 private:
  [[nodiscard]] ChildOutcome outcome_after(const Ending& ending) const;

  fs::path report_file_;
  double deadline_s_;
  Process process_;
  std::string printed_;
};

}  // namespace kj
