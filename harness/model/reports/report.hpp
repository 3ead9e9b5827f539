// A report in memory. docs/report.schema.json says what each field means.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/reports/comparisons.hpp"
#include "model/reports/evaluation.hpp"
#include "model/reports/leaderboard.hpp"
#include "model/reports/machine_info.hpp"
#include "model/reports/result.hpp"
#include "model/reports/tuning.hpp"
#include "model/types/sandbox.hpp"
#include "model/types/scope.hpp"

namespace kj {

struct BuildInfo {
  std::string version{};
  std::string commit{};
  std::string compiler{};
  std::string flags{};
};

struct SolutionInfo {
  std::string problem{};
  std::string name{};
  std::string path{};
  std::string hash{};
  std::string source_hash{};
  std::string compiler{};
  std::string flags{};
  std::string interpreter{};
  std::string versions{};  ///< Of the interpreter and its array libraries.
  std::vector<KernelInfo> kernels{};
  std::vector<std::string> loaded{};  ///< From `ab`: its modules, libraries and other files.
};

struct Report {
  std::uint64_t seed = 0;
  std::string created{};
  std::string command{};
  bool complete = false;
  MachineInfo machine{};
  BuildInfo build{};
  std::vector<SolutionInfo> solutions{};
  std::vector<Result> results{};
  std::string commit{};  ///< Of the project under test, where `build` has kjudge's own.
  std::string commit_time{};
  int commit_depth = 0;     ///< How many commits lead to it, which orders those of one time.
  std::string precision{};  ///< Empty unless the bounds were widened.
  Words forbidden{};        ///< Libraries.
  std::optional<Scope> scope{};
  std::optional<SandboxInfo> sandbox{};
  std::optional<Tuning> tuning{};
  std::optional<Comparisons> comparisons{};
  std::optional<Leaderboard> leaderboard{};
  std::optional<Evaluation> evaluation{};
  /// What keeps it from passing, beside what its results and comparisons show.
  std::vector<std::string> doubts{};
};

}  // namespace kj
