// A solution, from where it was found to what a worker loads.
#pragma once
#include "base/system/paths.hpp"
#include "model/types/failure.hpp"
#include "model/types/kinds.hpp"
#include "model/types/library.hpp"

namespace kj {

/// One CUDA kernel as ptxas built it for one architecture.
struct KernelInfo {
  std::string name{};
  std::string architecture{};
  int registers = 0;
  int shared_bytes = 0;  ///< Static only: the rest is chosen at the launch.
  int local_bytes = 0;
  int spill_bytes = 0;
};

enum class Language : std::uint8_t { shared_object, c, cpp, cuda, python };

struct Solution {
  std::string name{};
  std::string argument{};  ///< What --solution takes to pick it again.
  Language language = Language::shared_object;
  fs::path source{};        ///< A file, or a folder of several.
  bool is_trusted = false;  ///< It came with kjudge or with the project.
  Role role = Role::candidate;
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
  Device device = Device::cpu;
  bool has_device_tensors = false;  ///< Its workers are set up for its device.
  bool is_exclusive = false;        ///< Its GPU takes one process at a time.

  int gpu = 0;                 ///< On a GPU: the first that it uses.
  std::string cuda_runtime{};  ///< On a GPU: the major version of the runtime that it gets.
  /// A peer that compiles for each shape. Unless it is named, it runs only the cases that are
  /// timed.
  bool compiles = false;
  std::string hash{};  ///< SHA-256 of `loadable`.
  std::string source_hash{};
  std::string compiler{};
  std::string flags{};
  std::vector<KernelInfo> kernels{};
  std::optional<Failure> unusable{};  ///< Why it can run no case at all.
};

/// Names the folder in which a Python solution keeps what it compiles.
inline constexpr const char* compile_cache_variable = "KJUDGE_COMPILE_CACHE";
/// Set where the file is a Python problem, whose reference is the solution: "eager" or "compiled".
inline constexpr const char* reference_variable = "KJUDGE_AS_REFERENCE";
/// Names the other suite that the problem is from, if it is.
inline constexpr const char* suite_variable = "KJUDGE_SUITE";

/// True if it came with kjudge.
inline bool is_built_in(const Solution& solution) {
  return is_below(solution.source, library_folder());
}

using Solutions = std::vector<const Solution*>;

}  // namespace kj
