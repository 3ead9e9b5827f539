// The user's own problems and solutions, from kjudge.json and --problems-dir. See docs/problems.md.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "catalog/problems/suites.hpp"

namespace kj {

inline constexpr const char* project_file_name = "kjudge.json";

struct ProblemSource {
  std::string name{};
  fs::path origin{};  ///< A folder, a Python file or a built plug-in.
  fs::path plugin{};  ///< The .so or .py file that is loaded. Empty until it has been built.
  fs::path interpreter{};
  bool is_built_in = false;
  std::map<std::string, std::string> environment{};  ///< For a Python problem's process.
  std::optional<SuiteFormat> suite{};

  [[nodiscard]] bool is_python() const { return suite || plugin.extension() == ".py"; }
};

/// Paths are absolute.
struct ProjectSolution {
  std::string problem{};
  std::string name{};
  fs::path file{};
  std::string build{};  ///< A shell command that makes `file`.
  Words flags{};
  Words libraries{};
};

struct Project {
  fs::path file{};  ///< Empty if there is none.
  std::vector<fs::path> folders{};
  std::vector<ProblemSource> problems{};
  std::vector<ProjectSolution> solutions{};
};

/// By its text or its files alone.
std::optional<ProblemSource> problem_at(const fs::path& path);

/// The nearest in `folder` or above it, but not above `top`.
std::optional<fs::path> find_project_file(fs::path folder, const fs::path& top = "/");

/// These two throw UsageError. A `stand_in` is read as if it lay in the place of `file`.
Project read_project(const fs::path& file, const fs::path& stand_in = {});
/// `folder` is one problem, or holds several.
void add_problem_folder(Project& project, const fs::path& folder);

/// Options for a compiler or linker, with each path in them replaced by `move(path)`.
Words with_paths_moved(Words words, const std::function<fs::path(const fs::path&)>& move);

/// Names the folders, one to a line, that Python files import from when nothing else has a module.
inline constexpr const char* import_roots_variable = "KJUDGE_IMPORT_ROOTS";
/// Those of a project or repository in `folder`.
std::string import_roots_in(const fs::path& folder);

/// Its own, and those that it has solutions for.
Words problems_named_by(const Project& project);

/// Letters, digits, _ and -: what can be told from a path on the command line.
bool is_plain_name(const std::string& name);

/// True for the root of kjudge's own source tree.
bool is_kjudge_checkout(const fs::path& folder);

}  // namespace kj
