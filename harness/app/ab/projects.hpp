// The projects of two commits: which problems are new, changed, broken or mended.
#pragma once

#include "app/ab/trees.hpp"
#include "app/judging/job.hpp"
#include "app/judging/progress.hpp"
#include "catalog/problems/project.hpp"
#include "model/reports/comparisons.hpp"

namespace kj {

/// `folders` are from --problems-dir, and `stand_in` is as for read_project. Throws UsageError.
Project project_at(const Commits& commits, const Checkout& side, const Words& folders,
                   const Selection& selection, const fs::path& stand_in = {});

struct ProblemChoice {
  /// OLD's problems, and NEW's where OLD has none that works.
  Project project;
  Words names{};    ///< To judge.
  Words changed{};  ///< Those of OLD's that NEW has changed.
};

/// Loads both commits' problems. Enters in `comparisons` each that NEW has added, mended or broken,
/// and gives nothing if one is broken.
std::optional<ProblemChoice> choose_problems(const Commits& commits, const Project& old_project,
                                             const Project& new_project, const Job& job,
                                             Comparisons& comparisons, Progress& progress);

/// That NEW's `what`, a problem or the project file, cannot be used.
Comparison breakage(const std::string& what, const std::string& cause, bool was_broken);

}  // namespace kj
