// Solutions: those shipped with a problem, and the user's files.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "kjudge/problem.hpp"
#include "model/types/failure.hpp"
#include "model/types/kernel_info.hpp"
#include "model/types/library.hpp"

namespace kj {

struct Project;

enum class Language : std::uint8_t { shared_object, c, cpp, cuda, python };

struct Solution {
  std::string name{};
  std::string argument{};  ///< What --solution takes to pick it again.
  Language language = Language::shared_object;
  fs::path source{};  ///< A file, or a folder of several.
  bool is_trusted = false;
  bool is_peer = false;
  bool is_named = false;                             ///< By --solution.
  std::map<std::string, std::string> environment{};  ///< For its workers.
  std::vector<Library> libraries{};                  ///< What its workers load first.
  Words extensions{};  ///< What they load next. See worker/extension.hpp.

  Words flags_of_own{};  ///< From the project file, as are the next.
  Words libraries_of_own{};
  std::string build_command{};  ///< Makes `source`, when it is run in `build_folder`.
  fs::path build_folder{};
  fs::path working_folder{};  ///< Of its workers, if not the judge's.

  // Set by build_solution.
  std::vector<fs::path> readable{};  ///< What else it needs in a sandbox.
  fs::path loadable{};               ///< The .so or .py file that a worker loads.
  fs::path interpreter{};            ///< For Python.
  std::string device = "cpu";
  int gpu = 0;                 ///< On a GPU: the first that it uses.
  std::string cuda_runtime{};  ///< On a GPU: the major version of the runtime that it gets.
  /// A shipped peer that compiles at its first call on each shape. That call may take minutes, so
  /// unless the peer is named it runs only the cases that are timed.
  bool compiles = false;
  std::string hash{};  ///< SHA-256 of `loadable`.
  std::string source_hash{};
  std::string compiler{};
  std::string flags{};
  std::vector<KernelInfo> kernels{};
  std::optional<Failure> unusable{};  ///< Why it can run no case at all.
};

inline constexpr std::string_view baseline_name = "baseline";

/// True if it came with kjudge. `is_trusted` is also true of a project's solutions.
bool is_built_in(const Solution& solution);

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
