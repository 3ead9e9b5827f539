// The problems below one folder, in any of the forms that kjudge reads.
#pragma once

#include "base/system/files.hpp"
#include "model/reports/evaluation.hpp"

namespace kj {

struct SetProblem {
  /// Its `solutions` are filled in as they are judged.
  EvalProblem summary;
  fs::path relative;  ///< From the name of the folder of problems on, without an extension.
  /// One for each of `summary.solutions`.
  Paths files{};
};

/// `skipped` is not searched. Throws UsageError if there is none.
std::vector<SetProblem> find_problems(const fs::path& folder, const fs::path& skipped);

/// Changes with the problem's files, and with the Python files beside it that are no problems.
std::string hash_of_problem(const SetProblem& problem);

/// Keeps every `count`th problem that has solutions, from `shard` on, and likewise of the others.
void keep_shard(std::vector<SetProblem>& problems, int shard, int count);

/// What `folder` holds but for clutter, with numbers in their order. Throws UsageError.
Paths listing_of(const fs::path& folder);

}  // namespace kj
