#include "catalog/toolchain/build.hpp"

#include "base/system/credentials.hpp"
#include "base/system/errors.hpp"
#include "base/system/hash.hpp"
#include "base/system/paths.hpp"
#include "base/system/process.hpp"
#include "base/system/shortage.hpp"
#include "catalog/sandbox/grants.hpp"
#include "catalog/sources/solution_folder.hpp"
#include "catalog/toolchain/compile.hpp"
#include "catalog/toolchain/compile_cache.hpp"
#include "catalog/toolchain/cuda_build.hpp"
#include "catalog/toolchain/defines.hpp"
#include "catalog/toolchain/torch_extension.hpp"

namespace kj {
namespace {

// Solutions often share a command.
auto& finished_commands() {
  static std::map<std::pair<std::string, fs::path>, Finished> by_command_and_folder;
  return by_command_and_folder;
}

void compile_native(Solution& solution, const BuildOptions& options) {
  const bool is_c = solution.language == Language::c;
  const Words compiler = find_compiler(solution.language);
  Compilation job{.compiler = compiler[0], .sources = sources_of(solution)};
  job.flags = {is_c ? "-std=gnu17" : "-std=gnu++20", "-O3", "-march=native", "-fno-math-errno",
               "-fopenmp", "-g1", "-fPIC", "-fno-semantic-interposition",
               // Or Highway 1.0.3 refuses -march=native from Ice Lake and Zen 4 on.
               "-DHWY_WANT_AVX3_DL"};
  job.flags.insert(job.flags.begin(), compiler.begin() + 1, compiler.end());
  append(job.flags, options.flags);
  append(job.flags, include_flags());

  bind_to(job, solution, options.sandbox);

  job.libraries = options.libraries;
  job.libraries.push_back("-L" + (vendor_folder() / "lib").string());
  // An undefined symbol is an error, and the file's own `step` or `index` is not the C library's.
  append(job.libraries, {"-lm", "-Wl,-z,defs", "-Wl,-Bsymbolic-functions"});
  solution.compiler = compiler_version(compiler);
  solution.flags = join(job.flags, " ") + " " + join(job.libraries, " ");
  solution.loadable = compile_cached(job);
}

void make_loadable(Solution& solution, const BuildOptions& options) {
  if (is_torch_extension(solution)) hand_to_python(solution, options);
  switch (solution.language) {
    case Language::c:
    case Language::cpp: compile_native(solution, options); return;
    case Language::cuda: device::build_cuda(solution, options); return;
    case Language::python:
      solution.interpreter = find_python(options.python).value_or("");
      if (solution.interpreter.empty()) {
        throw Failure{Verdict::skipped, "Python is not installed (" + python_advice() + ")"};
      }
      solution.environment["KJUDGE_ADVICE"] = python_advice();
      if (!is_built_in(solution) && !solution.environment.contains(reference_variable) &&
          !solution.environment.contains(extension_sources_variable))
        pass_defines(solution, options.flags);
      if (options.sandbox) admit_interpreter(solution);
      assign_compile_cache(solution, options.sandbox.get());
      break;
    case Language::shared_object:
      if (solution.is_trusted)
        solution.flags =
            trim(read_if_present(fs::path(solution.source).replace_extension(".flags")));
      break;
  }
  solution.loadable = sources_of(solution)[0];
}

}  // namespace

std::optional<fs::path> find_python(const std::string& chosen) {
  const std::string wanted = chosen.empty() ? environment("KJUDGE_PYTHON") : chosen;
  if (!wanted.empty()) {
    if (auto program = find_program(wanted)) return program;
    throw UsageError("there is no Python interpreter at '" + wanted + "'");
  }
  if (std::string own = own_python(); !own.empty()) return own;
  if (auto peers = find_program(user_cache_folder() / "peers/bin/python")) return peers;
  return find_program("python3");
}

void run_build_command(const std::string& command, const fs::path& folder, const fs::path& product,
                       std::map<std::string, std::string> variables) {
  constexpr double timeout_s = 3600;
  constexpr std::size_t kept_bytes = 8000;
  auto& done = finished_commands();
  if (!done.contains({command, folder})) {
    const std::string prefix = variables["KJUDGE_PREFIX"] = include_folder().parent_path();
    std::string& others =
        variables.try_emplace("CMAKE_PREFIX_PATH", environment("CMAKE_PREFIX_PATH")).first->second;
    others = others.empty() ? prefix : prefix + ":" + others;
    done[{command, folder}] = run_to_end(
        {.arguments = {"/bin/sh", "-c", command}, .environment = variables, .folder = folder},
        timeout_s, 64 << 20);
  }
  const Finished& finished = done.at({command, folder});
  if (finished.succeeded() && fs::exists(product)) return;
  std::string output = without_credentials(finished.output);
  output.erase(0, output.size() - std::min(output.size(), kept_bytes));
  if (const auto shortage = shortage_of({finished.ending, output}))
    throw machine_fault("the machine stopped its build command: " + *shortage, output);
  throw Failure{Verdict::compile_error,
                finished.succeeded() ? "its build command did not make " + product.string()
                : finished.ending    ? "its build command " + finished.ending->text()
                                     : "its build command did not finish within an hour",
                output};
}

void forget_build_commands() { finished_commands().clear(); }

std::string python_versions(const fs::path& interpreter) {
  constexpr double timeout_s = 30;
  static std::map<fs::path, std::string> known;
  if (!known.contains(interpreter)) {
    const Finished finished = run_to_end(
        {{interpreter, "-B", library_folder() / "python/kjudge_versions.py"}}, timeout_s);
    known[interpreter] = finished.succeeded() ? split(trim(finished.output), '\n').back() : "";
  }
  return known.at(interpreter);
}

void build_solution(Solution& solution, BuildOptions options) {
  if (solution.unusable) return;
  // What is meant for the solution under test must not change what it is measured against.
  if (solution.role == Role::baseline) options.flags.clear();
  append(options.flags, options.problem_flags);
  options.flags.insert(options.flags.begin(), solution.flags_of_own.begin(),
                       solution.flags_of_own.end());
  options.libraries.insert(options.libraries.begin(), solution.libraries_of_own.begin(),
                           solution.libraries_of_own.end());
  try {
    if (!solution.build_command.empty())
      run_build_command(solution.build_command, solution.build_folder, solution.source,
                        solution.environment);
    solution.source_hash = hash_of_source(solution.source);
    make_loadable(solution, options);
    const bool is_as_given =
        solution.loadable == solution.source || is_below(solution.loadable, solution.source);
    solution.hash = is_as_given ? solution.source_hash : sha256(read_file(solution.loadable));
  } catch (const Failure& failure) {
    solution.unusable = failure;
    solution.unusable->at_load = true;
  }
}

}  // namespace kj
