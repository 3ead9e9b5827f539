#include "app/cli/parts.hpp"

#include <fmt/format.h>

#include "base/system/errors.hpp"
#include "base/system/paths.hpp"
#include "base/system/process.hpp"
#include "catalog/sandbox/sandboxed_process.hpp"
#include "catalog/toolchain/compile.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "catalog/toolchain/mpi.hpp"
#include "catalog/toolchain/toolkit.hpp"
#include "model/types/sandbox.hpp"
#include "model/types/task.hpp"

namespace kj {
namespace {

[[noreturn]] void lack(const std::string& why) { throw Failure{Verdict::skipped, why}; }

// `package` is imported and asked for its version; "platform" stands for Python itself.
std::string python_package(const std::string& package, const BuildOptions& options) {
  const std::optional<fs::path> python = find_python(options.python);
  if (!python) lack("Python is not installed (" + python_advice() + ")");
  const std::string version = package == "platform" ? "python_version()" : "__version__";
  const Finished finished = run_to_end(
      {{*python, "-B", "-c", fmt::format("import {0}; print({0}.{1})", package, version)}}, 120);
  if (!finished.succeeded())
    lack(fmt::format("{} cannot import {} ({})", python->string(), package, python_advice()));
  return fmt::format("{} in {}", split(trim(finished.output), '\n').back(), python->string());
}

std::string gpu_names() {
  const device::Gpus& present = device::gpus();
  if (present.found.empty())
    lack(present.why_none + (device::emulator_missing().empty() ? " (CUDA is only emulated)" : ""));
  Words names(present.found.size());
  std::ranges::transform(present.found, names.begin(), device::describe);
  return join(names, ", ");
}

std::string emulator(const BuildOptions& options) {
  if (const std::string why = device::emulator_missing(); !why.empty()) lack(why);
  try {
    device::find_gxx();
    device::find_cuda_headers(options.python);
  } catch (const Failure& failure) {
    lack("the emulator can run only the shipped solutions: " + failure.cause);
  }
  return "checks CUDA on the CPU, and never times it";
}

// Throws a Failure if it is missing.
std::string detail_of(const std::string& name, const BuildOptions& options) {
  if (name == "c++") return compiler_version(find_compiler(Language::cpp));
  if (name == "c") return compiler_version(find_compiler(Language::c));
  if (name == "python") return python_package("platform", options);
  if (name == "torch" || name == "numpy") return python_package(name, options);
  if (name == "mpi") return ranks::mpi_version();
  if (name == "cuda") return gpu_names();
  if (name == "cuda-emulator") return emulator(options);
  if (name == "nvcc") return device::find_nvcc(options.python).version;
  if (name != "sandbox") throw UsageError(unknown_name("part for --require", name, part_names()));
  try {
    return describe_sandbox(SandboxInfo{probe_sandbox()});
  } catch (const std::runtime_error& error) {
    lack(error.what());
  }
}

}  // namespace

Words part_names() {
  return {"c++", "c",    "python",        "torch", "numpy",
          "mpi", "cuda", "cuda-emulator", "nvcc",  "sandbox"};
}

Part find_part(const std::string& name, const BuildOptions& options) {
  try {
    return {true, detail_of(name, options)};
  } catch (const Failure& failure) {
    return {false, failure.cause};
  }
}

}  // namespace kj
