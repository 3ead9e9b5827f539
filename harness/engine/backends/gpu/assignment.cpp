#include "engine/backends/gpu/assignment.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/system/encoding.hpp"
#include "base/system/paths.hpp"
#include "base/system/process.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "catalog/toolchain/toolkit.hpp"
#include "catalog/toolchain/torch_extension.hpp"
#include "engine/backends/gpu/emulated_pytorch.hpp"
#include "engine/process/loading.hpp"
#include "kjudge/devices.hpp"
#include "worker/gpu/layout.hpp"

namespace kj::device {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool worker_has_asan = true;
#else
constexpr bool worker_has_asan = false;
#endif

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

// Only the solution knows for sure, and only a worker may load it.
bool answers_cuda(const Solution& solution, const Problem& problem, const Settings& settings) {
  try {
    start_worker(problem, solution, settings);
    return false;
  } catch (const Failure& failure) {
    return failure.cause == wrong_device_cause;
  }
}

// CUDA source for load_inline or load, or a Triton kernel.
bool has_gpu_kernels(const std::string& python) {
  static const RE2 mark(R"((?m)^[^#\n]*(\bcuda_sources\s*=|\.cu["']|__global__|@triton\.jit))",
                        RE2::Latin1);
  return RE2::PartialMatch(python, mark);
}

// The suites give CUDA tensors. With no GPU, a solution that can do without them is timed on the
// CPU.
bool suite_solution_wants_cuda(const Solution& solution, const Choice& choice) {
  if (solution.environment.contains(reference_variable)) return solution.name == "cuda_baseline";
  if (solution.environment.contains(extension_sources_variable) || !choice.takes_cpu ||
      (choice.takes_cuda && !gpus().found.empty()))
    return true;
  static const RE2 mention(R"(\.cuda\(|["']cuda\b|\bis_cuda\b|__global__|\bimport +triton)",
                           RE2::Latin1);
  const std::string source = read_source(solution.loadable);
  return has_gpu_kernels(source) || RE2::PartialMatch(source, mention);
}

// An interpreter takes seconds to start, so a plain `DEVICE = "..."` is read instead.
bool python_wants_cuda(const Solution& solution, const Problem& problem, const Settings& settings) {
  if (solution.environment.contains(extension_sources_variable)) return true;
  const std::string source = read_source(solution.loadable);
  static const RE2 mention(R"(\bDEVICE\b)", RE2::Latin1);
  if (!RE2::PartialMatch(source, mention))
    return !solution.environment.contains(reference_variable) && has_gpu_kernels(source);
  for (const std::string& line : split(source, '\n')) {
    if (line == R"(DEVICE = "cuda")") return true;
    if (line == R"(DEVICE = "cpu")") return false;
  }
  return answers_cuda(solution, problem, settings);
}

Device find_device(const Solution& solution, const Problem& problem, const Choice& choice,
                   const Settings& settings) {
  if (solution.language == Language::python) {
    if (solution.environment.contains(suite_variable)
            ? !suite_solution_wants_cuda(solution, choice)
            : !python_wants_cuda(solution, problem, settings))
      return Device::cpu;
    // A shipped peer is there for its time, and would cost every run a start of PyTorch.
    const bool is_wanted = solution.is_named || !is_built_in(solution);
    return is_wanted && !problem.distribution && choice.emulates() ? Device::cuda_emulated
                                                                   : Device::cuda;
  }
  if (is_built_in(solution) || solution.device == Device::cuda_emulated) return solution.device;
  const std::string object = read_source(solution.loadable);
  if (solution.language == Language::shared_object && has(object, "libkjudge_cudart.so"))
    return Device::cuda_emulated;
  if (!has(object, std::string_view("kj_device", sizeof "kj_device"))) return solution.device;
  return answers_cuda(solution, problem, settings) ? Device::cuda : Device::cpu;
}

const char* layout_of(const Problem& problem) {
  if (problem.distribution) return device_per_rank;
  const fs::path file = source_of(problem).plugin;
  if (file.extension() != ".so") return one_device;
  void* plugin = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  const auto spreads = reinterpret_cast<decltype(&kj_spreads_over_devices)>(
      plugin == nullptr ? nullptr : dlsym(plugin, "kj_spreads_over_devices"));
  return spreads != nullptr && spreads() ? device_per_tensor : one_device;
}

void add_extension(Solution& solution, const std::string& name) {
  solution.extensions.push_back(library_folder() / "extensions" / (name + ".so"));
}

// The one that it was linked with. Python, and what links none, get the newest that the driver
// runs.
fs::path find_runtime(Solution& solution, const GpuInfo& gpu, const std::string& python) {
  constexpr int oldest = 12;
  const auto soname = [](int major) { return fmt::format("libcudart.so.{}", major); };
  const bool is_python = solution.language == Language::python;
  const int newest = std::stoi(gpu.driver);
  const std::string object =
      is_python || !solution.cuda_runtime.empty() ? "" : read_source(solution.loadable);
  std::vector<int> majors;
  for (int major = newest; major >= oldest; --major) {
    majors.push_back(major);
    if (has(object, soname(major))) solution.cuda_runtime = std::to_string(major);
  }
  if (!solution.cuda_runtime.empty()) majors = {std::stoi(solution.cuda_runtime)};
  if (majors.empty() || majors[0] > newest) {
    throw Failure{Verdict::skipped,
                  fmt::format("it needs a driver for CUDA {}, and this one has {}",
                              majors.empty() ? oldest : majors[0], gpu.driver)};
  }
  for (const int major : majors) {
    if (const auto path = find_cuda_library(soname(major), python, is_python)) {
      solution.cuda_runtime = std::to_string(major);
      return *path;
    }
  }
  throw Failure{Verdict::skipped, library_missing(soname(majors[0]))};
}

void add_gpu_libraries(Solution& solution, const std::string& python) {
  std::vector<Library> first{{gpus().driver, true},
                             {find_runtime(solution, gpus().found.at(solution.gpu), python), true}};
  // A shipped solution uses NCCL if it finds it loaded.
  if (solution.environment[layout_variable] == device_per_rank && is_built_in(solution) &&
      solution.language != Language::python) {
    if (const auto nccl = find_cuda_library("libnccl.so.2", python)) first.push_back({*nccl, true});
  }
  solution.libraries.insert(solution.libraries.begin(), first.begin(), first.end());
  // Each loads others from beside it: the driver its PTX compiler, for one.
  for (const Library& library : solution.libraries) {
    append(solution.readable, {fs::path(library.path).parent_path(),
                               fs::weakly_canonical(library.path).parent_path()});
  }
}

void set_up_gpu(Solution& solution, const BuildOptions& options) {
  const Choice& choice = options.cuda;
  if (choice.must_emulate)
    throw Failure{Verdict::skipped, "only CUDA source can be emulated; it needs a real GPU"};
  if (gpus().found.empty()) throw Failure{Verdict::skipped, gpus().why_none};
  solution.gpu = choice.gpu.value_or(0);
  add_gpu_libraries(solution, options.python);
  add_extension(solution, "cuda");
  const bool uses_all = !choice.gpu && solution.environment[layout_variable] != one_device;
  solution.is_exclusive =
      uses_all ? std::ranges::count(gpus().found, "exclusive", &GpuInfo::compute_mode) > 0
               : gpus().found[solution.gpu].compute_mode == "exclusive";
  if (uses_all) return;
  // It sees no other GPU, where work would go uncounted.
  const std::string visible = environment("CUDA_VISIBLE_DEVICES");
  solution.environment["CUDA_VISIBLE_DEVICES"] =
      visible.empty() ? std::to_string(solution.gpu) : split(visible, ',').at(solution.gpu);
}

// It must be the library of the compiler that built the solution.
std::string sanitizer_library(const std::string& name) {
  const Finished said = run_to_end({{find_gxx(), "-print-file-name=" + name}}, 60);
  return fs::weakly_canonical(trim(said.output));
}

void set_up_emulator(Solution& solution, const std::string& sanitizer) {
  if (const std::string why = emulator_missing(); !why.empty())
    throw Failure{Verdict::skipped, why};
  add_extension(solution, "cuda_emulated");
  if (sanitizer == "address") {
    if (!worker_has_asan) solution.environment["LD_PRELOAD"] = sanitizer_library("libasan.so");
    solution.environment["ASAN_OPTIONS"] = "detect_leaks=0";
  } else if (sanitizer == "thread") {
    if (worker_has_asan)
      throw Failure{Verdict::skipped, "ThreadSanitizer cannot run in a KJUDGE_SANITIZE build"};
    solution.environment["LD_PRELOAD"] = sanitizer_library("libtsan.so");
    solution.environment["TSAN_OPTIONS"] =
        "halt_on_error=1:atexit_sleep_ms=0:report_signal_unsafe=0";
  }
}

}  // namespace

void assign(Solution& solution, const Problem& problem, const BuildOptions& options,
            const Settings& settings) {
  if (solution.unusable) return;
  solution.device = find_device(solution, problem, options.cuda, settings);
  if (solution.device == Device::cpu) return;
  solution.has_device_tensors = true;
  solution.environment[layout_variable] = layout_of(problem);
  const bool is_python = solution.language == Language::python;
  if (is_python) solution.environment["KJUDGE_DEVICE"] = "cuda";
  try {
    if (solution.device == Device::cuda) {
      set_up_gpu(solution, options);
    } else {
      set_up_emulator(solution, options.cuda.sanitizer);
      if (is_python) set_up_emulated_pytorch(solution, options);
    }
  } catch (Failure& failure) {
    failure.at_load = true;
    solution.unusable = failure;
  }
}

bool is_chosen(const Solution& solution, const Choice& choice) {
  // What failed to build may never have said what it is for.
  if (solution.unusable && is_fault(solution.unusable->verdict)) return true;
  return solution.device == Device::cpu ? choice.takes_cpu : choice.takes_cuda;
}

}  // namespace kj::device
