#include "app/cli/parts.hpp"

#include <fmt/format.h>

#include "base/system/errors.hpp"
#include "base/system/paths.hpp"
#include "base/system/process.hpp"
#include "catalog/toolchain/compile.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "catalog/toolchain/mpi.hpp"
#include "catalog/toolchain/toolkit.hpp"
#include "model/types/sandbox.hpp"

namespace kj {
namespace {

Part compiler(Language language) {
  try {
    return {true, compiler_version(find_compiler(language))};
  } catch (const Failure& failure) {
    return {false, failure.cause};
  }
}

Part mpi() {
  try {
    return {true, ranks::mpi_version()};
  } catch (const Failure& failure) {
    return {false, failure.cause};
  }
}

// `package` is imported and asked for its version; "platform" stands for Python itself.
Part python_package(const std::string& package, const BuildOptions& options) {
  const std::optional<fs::path> python = find_python(options.python);
  if (!python) return {false, "Python is not installed (" + python_advice() + ")"};
  const std::string version = package == "platform" ? "python_version()" : "__version__";
  const Finished finished = run_to_end(
      {{*python, "-B", "-c", fmt::format("import {0}; print({0}.{1})", package, version)}}, 120);
  if (!finished.succeeded())
    return {false,
            fmt::format("{} cannot import {} ({})", python->string(), package, python_advice())};
  return {true,
          fmt::format("{} in {}", split(trim(finished.output), '\n').back(), python->string())};
}

Part gpu() {
  const device::Gpus& present = device::gpus();
  if (present.found.empty())
    return {false, present.why_none +
                       (device::emulator_missing().empty() ? " (CUDA is only emulated)" : "")};
  Words names;
  for (const GpuInfo& found : present.found) names.push_back(device::describe(found));
  return {true, join(names, ", ")};
}

Part emulator(const BuildOptions& options) {
  if (const std::string why = device::emulator_missing(); !why.empty()) return {false, why};
  try {
    device::find_gxx();
    device::find_cuda_headers(options.python);
    return {true, "checks CUDA on the CPU, and never times it"};
  } catch (const Failure& failure) {
    return {false, "the emulator can run only the shipped solutions: " + failure.cause};
  }
}

Part nvcc(const BuildOptions& options) {
  try {
    return {true, device::find_nvcc(options.python).version};
  } catch (const Failure& failure) {
    return {false, failure.cause};
  }
}

Part sandbox_part() {
  try {
    const SandboxInfo info{probe_sandbox()};
    return {true, describe_sandbox(&info)};
  } catch (const std::runtime_error& error) {
    return {false, error.what()};
  }
}

}  // namespace

Words part_names() {
  return {"c++", "c",    "python",        "torch", "numpy",
          "mpi", "cuda", "cuda-emulator", "nvcc",  "sandbox"};
}

Part find_part(const std::string& name, const BuildOptions& options) {
  if (name == "c++") return compiler(Language::cpp);
  if (name == "c") return compiler(Language::c);
  if (name == "python") return python_package("platform", options);
  if (name == "torch" || name == "numpy") return python_package(name, options);
  if (name == "mpi") return mpi();
  if (name == "cuda") return gpu();
  if (name == "cuda-emulator") return emulator(options);
  if (name == "nvcc") return nvcc(options);
  if (name == "sandbox") return sandbox_part();
  throw UsageError(unknown_name("part for --require", name, part_names()));
}

}  // namespace kj
