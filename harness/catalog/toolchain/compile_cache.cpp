#include "catalog/toolchain/compile_cache.hpp"

#include <fmt/format.h>

#include "base/system/hash.hpp"

namespace kj {
namespace {

// It counts against the sandbox's limits, so what earlier runs left must not use them up.
bool is_crowded(const fs::path& folder, const SandboxLimits& limits) {
  std::int64_t bytes = 0, files = 0;
  std::error_code error, ignored;
  for (fs::recursive_directory_iterator entry(folder, error); entry != end(entry);
       entry.increment(error)) {
    ++files;
    if (entry->is_regular_file(ignored))
      bytes += static_cast<std::int64_t>(entry->file_size(ignored));
  }
  return error || bytes > limits.scratch_bytes / 2 || files > limits.scratch_files / 2;
}

}  // namespace

void assign_compile_cache(Solution& solution, const Sandbox* sandbox) {
  // An edited file keeps its cache. What a stranger wrote is run only by the same code, sandboxed.
  // Numba's cache would not notice that a flag has changed a constant.
  const std::string key =
      fmt::format("{} {} {}{}", sandbox != nullptr ? solution.source_hash : "",
                  solution.source.string(), solution.interpreter.string(), solution.flags);
  const fs::path folder = build_cache_folder() /
                          (sandbox != nullptr ? "python-sandboxed" : "python") /
                          sha256(key).substr(0, 24);
  fs::create_directories(folder);
  if (sandbox != nullptr && is_crowded(folder, sandbox->info.limits)) {
    fs::remove_all(folder);
    fs::create_directories(folder);
  }
  solution.environment[compile_cache_variable] = folder;
}

}  // namespace kj
