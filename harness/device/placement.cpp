#include "device/placement.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "catalog/problems.hpp"
#include "device/layout.hpp"
#include "device/toolkit.hpp"
#include "kjudge/devices.hpp"
#include "running/loading.hpp"
#include "system/paths.hpp"

namespace kj::device {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool worker_has_asan = true;
#else
constexpr bool worker_has_asan = false;
#endif

// The most work that is emulated for one case, in elements touched and operations done.
constexpr double work_in_passing = 1 << 13;
constexpr double work_when_named = 1 << 21;
constexpr double work_in_full_suite = 1 << 26;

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

// An interpreter takes seconds to start, so a plain `DEVICE = "..."` is read instead.
bool python_wants_cuda(const Solution& solution, const Problem& problem, const Settings& settings) {
  const std::string source = read_file(solution.loadable);
  if (!has(source, "DEVICE")) return false;
  for (const std::string& line : split(source, '\n')) {
    if (line == R"(DEVICE = "cuda")") return true;
    if (line == R"(DEVICE = "cpu")") return false;
  }
  return answers_cuda(solution, problem, settings);
}

std::string find_device(const Solution& solution, const Problem& problem,
                        const Settings& settings) {
  if (solution.language == Language::python)
    return python_wants_cuda(solution, problem, settings) ? on_gpu : "cpu";
  if (solution.source.string().starts_with(library_folder().string()) ||
      solution.device == on_emulator)
    return solution.device;
  const std::string object = read_file(solution.loadable);
  if (solution.language == Language::shared_object && has(object, "libkjudge_cudart.so"))
    return on_emulator;
  if (!has(object, std::string_view("kj_device", sizeof "kj_device"))) return solution.device;
  return answers_cuda(solution, problem, settings) ? on_gpu : "cpu";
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

void set_up_gpu(Solution& solution, const Choice& choice) {
  if (choice.must_emulate)
    throw Failure{Verdict::skipped, "only CUDA source can be emulated; it needs a real GPU"};
  if (gpus().found.empty()) throw Failure{Verdict::skipped, gpus().why_none};
  add_extension(solution, solution.language == Language::python ? "cuda_static" : "cuda");
  if (!choice.gpu && solution.environment[layout_variable] != one_device) return;
  // It sees no other GPU, where work would go uncounted.
  const std::string visible = environment("CUDA_VISIBLE_DEVICES");
  const int gpu = choice.gpu.value_or(0);
  solution.environment["CUDA_VISIBLE_DEVICES"] =
      visible.empty() ? std::to_string(gpu) : split(visible, ',').at(gpu);
}

void set_up_emulator(Solution& solution, const std::string& sanitizer) {
  if (const std::string why = emulator_missing(); !why.empty())
    throw Failure{Verdict::skipped, why};
  add_extension(solution, "cuda_emulated");
  if (sanitizer == "address") {
    if (!worker_has_asan) solution.environment["LD_PRELOAD"] = configured("asan");
    solution.environment["ASAN_OPTIONS"] = "detect_leaks=0";
  } else if (sanitizer == "thread") {
    if (worker_has_asan)
      throw Failure{Verdict::skipped, "ThreadSanitizer cannot run in a KJUDGE_SANITIZE build"};
    solution.environment["LD_PRELOAD"] = configured("tsan");
    solution.environment["TSAN_OPTIONS"] =
        "halt_on_error=1:atexit_sleep_ms=0:report_signal_unsafe=0";
  }
}

}  // namespace

void place(Solution& solution, const Problem& problem, const Choice& choice,
           const Settings& settings) {
  if (solution.unusable) return;
  solution.device = find_device(solution, problem, settings);
  if (solution.device == "cpu") return;
  solution.environment[layout_variable] = layout_of(problem);
  try {
    if (solution.device == on_gpu) {
      set_up_gpu(solution, choice);
    } else {
      set_up_emulator(solution, choice.sanitizer);
    }
  } catch (Failure& failure) {
    failure.at_load = true;
    solution.unusable = failure;
  }
}

bool is_chosen(const Solution& solution, const Choice& choice) {
  // What failed to build may never have said what it is for.
  if (solution.unusable && is_fault(solution.unusable->verdict)) return true;
  return solution.device == "cpu" ? choice.takes_cpu : choice.takes_cuda;
}

std::optional<Failure> too_large_to_emulate(const Task& task, const Solution& solution,
                                            Suite suite) {
  if (solution.device != on_emulator || !task.file.empty()) return std::nullopt;
  double work = task.problem->cost(task.item).operations;
  for (const Input& input : task.item.inputs) work += static_cast<double>(input.spec.count());
  for (const TensorSpec& output : task.outputs) work += static_cast<double>(output.count());
  const double most = !solution.is_named     ? work_in_passing
                      : suite == Suite::full ? work_in_full_suite
                                             : work_when_named;
  if (work <= most) return std::nullopt;
  return Failure{Verdict::skipped,
                 fmt::format("too large to emulate{}",
                             !solution.is_named ? " in passing (--solution " + solution.name +
                                                      " takes larger cases)"
                             : suite == Suite::quick ? " quickly (--suite full takes larger cases)"
                                                     : "; it needs a real GPU")};
}

}  // namespace kj::device
