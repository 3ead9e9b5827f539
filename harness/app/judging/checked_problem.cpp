#include "app/judging/checked_problem.hpp"

#include <fmt/format.h>

#include <set>

#include "app/judging/builds.hpp"
#include "base/system/hash.hpp"
#include "catalog/problems/solutions.hpp"
#include "catalog/selection/scaling.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "engine/backends/ranks/blame.hpp"
#include "engine/check.hpp"
#include "engine/self_test.hpp"
#include "engine/shrink.hpp"
#include "model/formats/saving.hpp"

namespace kj {
namespace {

bool is_worth_shrinking(const Result& result) {
  const Verdict verdict = result.verdict();
  return (verdict == Verdict::wrong_answer || verdict == Verdict::crash) && result.can_fail_run &&
         !result.failure->at_load && result.case_name != shrunk_case_name &&
         !result.failure->cause.ends_with(ranks::dropped_out);
}

// Shrinks the failure in `result`, and notes there where the small case is.
void add_shrunk_case(Result& result, const Job& job, const Task& task, const Solution& solution,
                     const Solution* baseline, Settings settings) {
  settings.save_outputs.clear();
  settings.show_output = false;
  // A smaller case may hang.
  settings.timeout_s = std::min(settings.timeout_s, shrink_budget_s);
  settings.compile_timeout_s = std::min(settings.compile_timeout_s, 6 * shrink_budget_s);
  WorkerPool pool(settings);
  const std::optional<Case> small =
      shrink({task, solution, result.verdict(), baseline}, job.selection.scope.get(), pool);
  if (!small) return;
  const std::string text = case_text(*task.problem, *small);
  const fs::path path = fs::path(job.shrink_folder) /
                        fmt::format("{}-{}-{}.json", task.problem->name,
                                    file_name_for(solution.name), sha256(text).substr(0, 8));
  try {
    prepare_to_write(path);
    write_file(path, text);
  } catch (const std::runtime_error& error) {
    result.notes.push_back(std::string("its shrunk case was not saved: ") + error.what());
    return;
  }
  Job on_file = job;
  on_file.selection.case_files = {path};
  constexpr std::size_t most_shown_bytes = 500;
  if (text.size() <= most_shown_bytes) result.shrunk_text = trim(text);
  result.shrunk_case = path;
  result.shrunk_repeat =
      repeat_command(on_file, {{task.problem, *small}, solution, settings}, false);
}

// The timed cases, and any other that the emulator would skip as too large.
void scale_for_emulator(const Job& job, ProblemPlan& plan) {
  const Backend& emulator = backend_for(*plan.problem, Device::cuda_emulated);
  for (Task& task : plan.tasks) {
    if (task.is_timed() || emulator.obstacle(task, plan.solutions[0], job.selection.suite))
      task = scaled_to_work(std::move(task), job.counted_work);
  }
}

// A suite has no small cases of its own. Solutions that are not emulated keep the large ones too.
void add_cases_for_emulator(const Job& job, ProblemPlan& plan) {
  constexpr double most_work = 1 << 21;
  const auto emulated =
      std::ranges::count(plan.solutions, Device::cuda_emulated, &Solution::device);
  if (emulated == 0 || job.selection.max_work) return;
  std::vector<Task> tasks;
  for (const Task& task : plan.tasks) {
    Task scaled =
        scaled_to_work(task, job.selection.suite == Suite::full ? 32 * most_work : most_work);
    if (scaled.hash != task.hash && emulated < std::ssize(plan.solutions)) {
      tasks.push_back(task);
      scaled.item.name += "-for-emulator";
    }
    tasks.push_back(std::move(scaled));
  }
  plan.tasks = std::move(tasks);
}

// A network that cannot be scaled down takes many minutes to test, for solutions that will not run.
bool is_beyond_emulation(const Job& job, const ProblemPlan& plan) {
  const Backend& emulator = backend_for(*plan.problem, Device::cuda_emulated);
  return as_suite(*plan.problem) != nullptr &&
         std::ranges::all_of(plan.solutions, [&](const Solution& solution) {
           return solution.device == Device::cuda_emulated &&
                  std::ranges::all_of(plan.tasks, [&](const Task& task) {
                    return emulator.obstacle(task, solution, job.selection.suite).has_value();
                  });
         });
}

}  // namespace

CheckedProblem::CheckedProblem(const Job& job, ProblemPlan& plan, Report& report,
                               Progress& progress)
    : results(job.selection.scope.get()), job_(job), progress_(progress) {
  build_solutions(job, plan, progress);
  for (const Solution& solution : plan.solutions) {
    if (solution.device == Device::cuda && report.machine.gpus.empty())
      report.machine.gpus = device::gpus().found;
    for (GpuInfo& gpu : report.machine.gpus) {
      if (gpu.runtime.empty()) gpu.runtime = solution.cuda_runtime;
    }
    report.solutions.push_back(describe_solution(*plan.problem, solution));
  }
  if (plan.solutions.empty()) return;
  const bool scales = job.counting == Counting::if_emulated &&
                      std::ranges::count(plan.solutions, Device::cuda_emulated,
                                         &Solution::device) == std::ssize(plan.solutions);
  if (scales) {
    scale_for_emulator(job, plan);
  } else if (as_suite(*plan.problem) != nullptr) {
    add_cases_for_emulator(job, plan);
  }
  if (scales || job.counting == Counting::asked) fitting_work_ = job.counted_work;
  configurations = configurations_of(job, plan);
}

void CheckedProblem::check(Preloader* preloader) {
  for (const Configuration& configuration : configurations) {
    const ProblemPlan& plan = configuration.plan;
    const std::int64_t count = std::ssize(plan.tasks);
    const bool tests_problem = &configuration == configurations.data() &&
                               is_self_tested(job_, plan) && !is_beyond_emulation(job_, plan);
    if (tests_problem) {
      progress_.begin("Testing the problem " + plan.problem->name, 0);
      test_reference(plan, job_.settings.seed);
    }
    const Solution* baseline = tests_problem ? baseline_to_test(plan) : nullptr;
    progress_.begin(fmt::format("Checking {} on {}", plan.problem->name, counted(count, "case")),
                    count);
    WorkerPool& pool =
        pools.try_emplace(&configuration, configuration.settings, job_.reuses_workers)
            .first->second;
    if (preloader != nullptr) preloader->move_on(plan, pool);
    const auto show = [&](const Task& task) {
      progress_.update(&task - plan.tasks.data(), task.item.name);
    };
    kj::check(
        {plan, job_.selection.suite, job_.stop_at_first_failure, show, baseline, fitting_work_},
        pool, results);
    if (!job_.reuses_workers || !job_.timed || std::ranges::none_of(plan.tasks, &Task::is_timed))
      pools.erase(&configuration);
  }
  if (preloader != nullptr) preloader->finish();
  if (!job_.shrink_folder.empty()) shrink_failures();
}

const Solution* CheckedProblem::baseline_to_test(const ProblemPlan& plan) {
  extra_baselines_ = unchosen_baselines(job_, plan);
  for (const std::vector<Solution>* solutions :
       {&plan.solutions, &std::as_const(extra_baselines_)}) {
    for (const Solution& solution : *solutions) {
      if (is_tested_baseline(job_, solution)) return &solution;
    }
  }
  return nullptr;
}

// One small case for each solution is enough to start on, and each costs up to seconds.
void CheckedProblem::shrink_failures() {
  std::set<std::string> done;
  for (const auto& [settings, plan] : configurations) {
    if (as_suite(*plan.problem) != nullptr) continue;  // Its solutions need not take other sizes.
    for (const Solution& solution : plan.solutions) {
      const Task* smallest = nullptr;
      for (const Task& task : plan.tasks) {
        if (is_worth_shrinking(*results.find({task, solution, settings})) &&
            (smallest == nullptr || task.needed_bytes() < smallest->needed_bytes()))
          smallest = &task;
      }
      if (smallest == nullptr || !done.insert(solution.name).second) continue;
      progress_.begin("Shrinking a failure of " + solution.name, 0);
      const std::vector<Solution> baselines = unchosen_baselines(job_, plan);
      const auto baseline = std::ranges::find(baselines, Device::cpu, &Solution::device);
      add_shrunk_case(*results.find({*smallest, solution, settings}), job_, *smallest, solution,
                      baseline == baselines.end() ? nullptr : &*baseline, settings);
    }
  }
}

void CheckedProblem::for_each(const std::function<void(const ResultSubject&, Result&)>& visit) {
  for (const auto& [settings, plan] : configurations) {
    for (const Task& task : plan.tasks) {
      for (const Solution& solution : plan.solutions) {
        const ResultSubject subject{task, solution, settings};
        if (Result* result = results.find(subject)) visit(subject, *result);
      }
    }
  }
}

std::vector<Result> CheckedProblem::listed() {
  std::vector<Result> list;
  for_each([&](const ResultSubject& subject, Result& result) {
    if (is_fault(result.verdict()) && result.repeat.empty())
      result.repeat = repeat_command(job_, subject, false);
    list.push_back(result);
  });
  return list;
}

}  // namespace kj
