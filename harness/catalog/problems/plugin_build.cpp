#include "catalog/problems/plugin_build.hpp"

#include <cstdio>

#include "base/system/errors.hpp"
#include "base/system/paths.hpp"
#include "catalog/toolchain/build.hpp"
#include "catalog/toolchain/compile.hpp"

namespace kj {
namespace {

fs::path compile_problem(const fs::path& folder) {
  const Words compiler = find_compiler(Language::cpp);
  Compilation job{.compiler = compiler[0],
                  .sources = files_in(folder, ".cpp"),
                  .flags = {compiler.begin() + 1, compiler.end()},
                  .libraries = {library_folder() / "libkjudge_sdk.a", "-Wl,-z,defs"}};
  std::erase(job.sources, folder / "starter.cpp");
  // Without contraction, one seed gives the same inputs on every machine.
  append(job.flags, {"-std=gnu++20", "-O2", "-ffp-contract=off", "-fno-math-errno", "-g1", "-fPIC",
                     "-pthread", "-fvisibility=hidden", "-DFMT_HEADER_ONLY=1", "-isystem",
                     vendor_folder() / "sdk-include"});
  append(job.flags, include_flags());
#ifdef __SANITIZE_ADDRESS__
  job.libraries.emplace_back("-fsanitize=address,undefined");
#endif
  return compile_cached(job);
}

}  // namespace

void build_plugin(ProblemSource& source, const std::string& python) {
  const bool is_folder = fs::is_directory(source.origin);
  if (!is_folder || !fs::exists(source.origin / "problem.cpp")) {
    source.interpreter = find_python(python).value_or("");
    if (source.interpreter.empty())
      throw std::runtime_error(source.name + " needs Python (" + python_advice() + ")");
    source.plugin = source.suite ? reference_file(*source.suite, source.origin)
                    : is_folder  ? source.origin / "problem.py"
                                 : source.origin;
    return;
  }
  try {
    source.plugin = compile_problem(source.origin);
  } catch (const Failure& failure) {
    if (!is_fault(failure.verdict)) throw std::runtime_error(failure.cause);
    std::fputs(printable(failure.output, true).c_str(), stderr);
    throw UsageError("problem " + source.name + " does not compile: " + failure.cause);
  }
}

}  // namespace kj
