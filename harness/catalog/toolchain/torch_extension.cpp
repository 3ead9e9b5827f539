#include "catalog/toolchain/torch_extension.hpp"

#include <re2/re2.h>

#include "base/system/encoding.hpp"
#include "catalog/sources/solution_folder.hpp"

namespace kj {

bool is_torch_extension(const Solution& solution) {
  if (solution.language != Language::cuda || is_built_in(solution)) return false;
  static const RE2 include(R"((?m)^\s*#\s*include\s*[<"](torch|ATen)/)", RE2::Latin1);
  static const RE2 entry_point(R"(\bkj_run\s*\()", RE2::Latin1);
  std::string code;
  for (const fs::path& source : sources_of(solution)) code += read_source(source) + "\n";
  // Under another suite's problem, the Python worker calls whatever has that suite's form.
  return (solution.environment.contains(suite_variable) || RE2::PartialMatch(code, include)) &&
         !RE2::PartialMatch(code, entry_point);
}

void hand_to_python(Solution& solution, const BuildOptions& options) {
  Words sources;
  for (const fs::path& source : sources_of(solution)) sources.push_back(fs::absolute(source));
  solution.language = Language::python;
  solution.environment[extension_sources_variable] = join(sources, "\n");
  solution.environment["KJUDGE_EXTENSION_FLAGS"] = join(options.flags, "\n");
  solution.environment["KJUDGE_EXTENSION_LIBRARIES"] = join(options.libraries, "\n");
  solution.flags = trim(join(options.flags, " ") + " " + join(options.libraries, " "));
}

}  // namespace kj
