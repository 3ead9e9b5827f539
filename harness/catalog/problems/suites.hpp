// The files of other suites' problems and solutions. See docs/suites.md.
#pragma once

#include <array>
#include <optional>

#include "base/system/files.hpp"
#include "model/types/solution.hpp"

namespace kj {

enum class SuiteFormat : std::uint8_t { kernelbench, gpu_mode, leetgpu, sol_execbench };
constexpr auto names_of(SuiteFormat) {
  return std::array{"KernelBench", "GPU MODE", "LeetGPU", "SOL-ExecBench"};
}

/// By a file's text or a folder's files. Runs nothing.
std::optional<SuiteFormat> suite_of(const fs::path& path);

/// The file that has the reference.
fs::path reference_file(SuiteFormat format, const fs::path& problem);
std::map<std::string, std::string> suite_environment(SuiteFormat format, const fs::path& problem);

/// Tells a solution's workers of the problem, and lets them read it.
void adapt_to_suite(Solution& solution, SuiteFormat format, const fs::path& problem);

}  // namespace kj
