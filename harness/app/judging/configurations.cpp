#include "app/judging/configurations.hpp"

#include <algorithm>
#include <map>

#include "catalog/toolchain/gpus.hpp"
#include "catalog/toolchain/mpi.hpp"
#include "engine/backends/ranks/rank_launch.hpp"

namespace kj {
namespace {

int threads_per_rank(const Job& job, const Settings& settings) {
  if (!settings.has_other_hosts()) return std::max(job.thread_counts[0] / settings.ranks, 1);
  try {
    return ranks::default_threads(ranks::RankLaunch(settings).hosts());
  } catch (const Failure&) {
    return 1;  // The results will say why the ranks cannot start.
  }
}

bool is_on_a_gpu(const Solution& solution) {
  return solution.device == Device::cuda && !device::gpus().found.empty();
}

// By the count that they run on, and then by the default count of their solutions.
std::map<std::pair<int, int>, ProblemPlan> plans_by_count(const Job& job, const ProblemPlan& plan) {
  // Solutions that were named are there to be compared, so they keep together.
  const auto leader = std::ranges::find_if(plan.solutions, [](const Solution& solution) {
    return solution.is_named && is_on_a_gpu(solution);
  });
  std::map<int, std::vector<Solution>> groups;
  if (!job.rank_counts.empty()) groups[0] = plan.solutions;
  for (const Solution& solution :
       job.rank_counts.empty() ? plan.solutions : std::vector<Solution>{})
    groups[default_ranks(job, leader == plan.solutions.end() ? solution : *leader)].push_back(
        solution);
  std::map<std::pair<int, int>, ProblemPlan> plans;
  for (const auto& [usual, solutions] : groups) {
    const std::vector<int> counts = usual > 0 ? std::vector{usual} : job.rank_counts;
    for (const Task& task : plan.tasks) {
      for (const int count : task.item.ranks > 0 ? std::vector{task.item.ranks} : counts) {
        plans.try_emplace({count, usual}, ProblemPlan{plan.problem, {}, solutions})
            .first->second.tasks.push_back(task);
      }
    }
  }
  return plans;
}

}  // namespace

int default_ranks(const Job& job, const Solution& solution) {
  int wanted = 2;
  if (is_on_a_gpu(solution))
    wanted = job.build.cuda.gpu ? 1 : static_cast<int>(device::gpus().found.size());
  return wanted > 1 && (job.settings.has_other_hosts() || ranks::has_mpi()) ? wanted : 1;
}

std::vector<Configuration> configurations_of(const Job& job, const ProblemPlan& plan) {
  std::vector<Configuration> configurations;
  if (!plan.problem->distribution) {
    for (const int threads : job.thread_counts)
      configurations.emplace_back(Configuration{job.settings.on_one_rank(), plan})
          .settings.threads = threads;
    return configurations;
  }
  for (const auto& [count, part] : plans_by_count(job, plan)) {
    Settings settings = job.settings;
    settings.ranks = count.first;
    for (const int threads :
         job.has_thread_counts ? job.thread_counts : std::vector{threads_per_rank(job, settings)}) {
      settings.threads = threads;
      configurations.push_back({settings, part});
    }
  }
  return configurations;
}

}  // namespace kj
