#include "engine/process/loading.hpp"

#include <algorithm>

#include "base/system/machine.hpp"
#include "base/system/paths.hpp"

namespace kj {
namespace {

constexpr double least_native_load_timeout_s = 5;
constexpr double least_slow_load_timeout_s = 120;

Launch launch_for(const Problem& problem, const Solution& solution) {
  if (solution.language != Language::python)
    return {{library_folder() / "kjudge-worker"}, solution.environment};
  // -B leaves no __pycache__ beside the user's file; -u lets nothing printed die in a buffer.
  Launch launch{
      {fs::absolute(solution.interpreter), "-B", "-u", library_folder() / "python/kjudge_worker.py",
       library_folder() / "libkjudge_worker.so"},
      solution.environment};
  Words all, flags, lists;
  for (const AttrSpec& attr : problem.attrs) {
    all.push_back(attr.name);
    if (attr.kind == AttrKind::flag) flags.push_back(attr.name);
    if (attr.kind == AttrKind::list) lists.push_back(attr.name);
  }
  launch.environment.insert({{"KJUDGE_ATTRS", join(all, " ")},
                             {"KJUDGE_FLAG_ATTRS", join(flags, " ")},
                             {"KJUDGE_LIST_ATTRS", join(lists, " ")}});
  return launch;
}

}  // namespace

bool is_slow_to_start(const Solution& solution) {
  return solution.language == Language::python || solution.has_device_tensors;
}

std::unique_ptr<Worker> begin_loading(const Problem& problem, const Solution& solution,
                                      const Settings& settings, int memory) {
  Launch launch = launch_for(problem, solution);
  launch.memory = memory;
  launch.folder = solution.working_folder;
  Words extensions = solution.extensions;
  if (!settings.vector_target.empty()) {
    launch.environment["KJUDGE_VECTOR_TARGET_BIT"] =
        std::to_string(vector_target_bit(settings.vector_target));
    extensions.push_back(library_folder() / "extensions/vector_target.so");
  }
  auto worker = std::make_unique<Worker>(launch, solution, settings);
  const Descriptor order =
      to_file(LoadOrder{solution.loadable, settings.used_cpus(), solution.libraries, extensions});
  worker->ask_early({Step::load}, std::array{order.get()});
  return worker;
}

std::unique_ptr<Worker> finish_loading(std::unique_ptr<Worker> worker, const Solution& solution,
                                       const Settings& settings) {
  const double least_s =
      is_slow_to_start(solution) ? least_slow_load_timeout_s : least_native_load_timeout_s;
  const double compile_s = solution.language == Language::python ? settings.compile_timeout_s : 0;
  Failure failure;
  try {
    const Reply reply =
        worker->ask({Step::load}, {std::max(settings.timeout_s, least_s), compile_s}).reply;
    if (reply.device == (solution.has_device_tensors ? kDLCUDA : kDLCPU)) return worker;
    failure = {Verdict::skipped, reply.device == kDLCUDA ? std::string(wrong_device_cause)
                                 : reply.device == kDLCPU
                                     ? "CUDA code that asks for host tensors needs a real GPU"
                                     : "kj_device asks for neither kDLCPU nor kDLCUDA"};
  } catch (const MemoryFault& fault) {
    failure = fault.failure;
  } catch (const Failure& caught) {
    failure = caught;
  }
  if (is_fault(failure.verdict) && failure.verdict != Verdict::compile_error)
    failure.cause = "while it was loaded: " + failure.cause;
  failure.at_load = true;
  throw Failure(failure);
}

std::unique_ptr<Worker> start_worker(const Problem& problem, const Solution& solution,
                                     const Settings& settings, int memory) {
  return finish_loading(begin_loading(problem, solution, settings, memory), solution, settings);
}

}  // namespace kj
