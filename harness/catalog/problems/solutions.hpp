// Solutions: those shipped with a problem, and the user's files.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "catalog/problems/project.hpp"
#include "kjudge/problem.hpp"
#include "model/types/solution.hpp"

namespace kj {

/// A file or a folder. Throws UsageError if it is missing or holds no solution.
Solution solution_at(const std::string& argument);
/// The same, with the error as its `unusable`.
Solution solution_or_refusal(const fs::path& path);

/// A file goes by its stem. Where that is taken, by its file name; where that is too, by its path.
void tell_apart(std::vector<Solution>& solutions);

/// Those in the problem's own folder, and those that the project file declares.
std::vector<Solution> project_solutions(const Project& project, const std::string& problem);

/// Those that came with the problem or the project: the baseline first, the peers last.
std::vector<Solution> trusted_solutions(const Problem& problem);

/// True if a --solution argument means a file rather than a shipped solution.
bool is_path(const std::string& argument);

/// Those of the --solution `arguments` that apply to `problem`, under distinct names; with no
/// arguments, all shipped solutions. Throws UsageError for a missing file or an unknown kind.
std::vector<Solution> choose_solutions(const Problem& problem, const Words& arguments);

}  // namespace kj
