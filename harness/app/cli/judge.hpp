// The work of `check` and `run`, which `serve` does too.
#pragma once

#include <exception>
#include <optional>
#include <vector>

#include "app/cli/arguments.hpp"
#include "app/judging/job.hpp"
#include "model/reports/report.hpp"

namespace kj {

struct Judgement {
  std::vector<ProblemPlan> plans;
  Report report;
  std::exception_ptr error;  ///< What cut it short, if anything did.
};

/// How a request to `serve` differs from a command. It also shows no progress.
struct Serving {
  Words command;  ///< For the report.
  SelfTest self_test = SelfTest::whole;
};

/// Prints the results, and writes the files that the arguments ask for.
Judgement judge_solutions(const Arguments& arguments, bool timed,
                          const std::optional<Serving>& serving = std::nullopt);

}  // namespace kj
