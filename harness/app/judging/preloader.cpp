#include "app/judging/preloader.hpp"

#include <algorithm>
#include <utility>

#include "app/judging/builds.hpp"
#include "app/judging/configurations.hpp"
#include "engine/backends/gpu/assignment.hpp"
#include "engine/process/loading.hpp"

namespace kj {

void Preloader::begin(const ProblemPlan& next) {
  next_ = next.problem;
  settings_ = configurations_of(job_, next)[0].settings;
  for (Solution solution : next.solutions) {
    if (!solution.is_trusted || solution.language != Language::python) continue;
    build_for(solution, *next.problem, job_);
    if (solution.unusable || !device::is_chosen(solution, job_.build.cuda) || solution.is_exclusive)
      continue;
    loading_.emplace_back(solution, begin_loading(*next.problem, solution, settings_));
  }
}

void Preloader::finish() {
  for (auto& [solution, worker] : std::exchange(loading_, {})) {
    try {
      loaded_[{next_, solution.name}] = finish_loading(std::move(worker), solution, settings_);
    } catch (const Failure&) {
      continue;  // The pool tries again, where the failure can be told.
    }
  }
}

void Preloader::move_on(const ProblemPlan& plan, WorkerPool& pool) {
  if (std::exchange(current_, plan.problem) == plan.problem) return;
  for (const Solution& solution : plan.solutions) {
    if (auto found = loaded_.extract({plan.problem, solution.name}))
      pool.adopt(solution, std::move(found.mapped()));
  }
  const auto next = std::ranges::find(plans_, plan.problem, &ProblemPlan::problem) + 1;
  if (next != plans_.end() && !next->problem->distribution) begin(*next);
}

}  // namespace kj
