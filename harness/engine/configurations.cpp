#include "engine/configurations.hpp"

#include <algorithm>
#include <map>

#include "catalog/toolchain/gpus.hpp"
#include "catalog/toolchain/mpi.hpp"
#include "engine/backends/ranks/rank_launch.hpp"
#include "engine/timing/roofline.hpp"

namespace kj::ranks {
namespace {

Settings on_one_rank(Settings settings) {
  settings.ranks = 1;
  settings.hostfile.clear();
  settings.launcher.clear();
  return settings;
}

int threads_per_rank(const Job& job, const Settings& settings) {
  if (!settings.has_other_hosts()) return std::max(job.thread_counts[0] / settings.ranks, 1);
  try {
    return default_threads(RankLaunch(settings).hosts());
  } catch (const Failure&) {
    return 1;  // The results will say why the ranks cannot start.
  }
}

// By the rank that is first on each machine: one process with all the threads of that machine.
std::map<int, Settings> merge_by_machine(const std::vector<RankHost>& hosts,
                                         const Settings& settings) {
  const std::vector<CpuAssignment> places = assign_cpus(hosts, settings.threads);
  std::map<std::string, int> leaders;
  std::map<int, Settings> merged;
  for (int rank = 0; rank < settings.ranks; ++rank) {
    const int leader = leaders.try_emplace(hosts[rank].machine, rank).first->second;
    Settings& whole = merged.try_emplace(leader, on_one_rank(settings)).first->second;
    if (rank == leader) whole.cpus.clear();
    for (const int cpu : places[rank].cpus) {
      if (std::ranges::count(whole.cpus, cpu) == 0) whole.cpus.push_back(cpu);
    }
    whole.threads = static_cast<int>(whole.cpus.size());
  }
  return merged;
}

// The hosts measure at the same time, and their rates add up.
Ceilings measure_hosts(std::int64_t case_bytes, const Settings& settings) {
  RankLaunch launch(settings);
  const std::map<int, Settings> merged = merge_by_machine(launch.hosts(), settings);
  const std::vector<Answer> answers = launch.ask([&](int rank) {
    return order::Measure{case_bytes / std::ssize(merged),
                          merged.contains(rank) ? merged.at(rank) : Settings{}};
  });
  Ceilings sum = *answers[0].ceilings;
  sum.winners.clear();  // They are another host's.
  for (const Answer& answer : std::span(answers).subspan(1)) {
    if (!answer.ceilings) continue;
    sum.footprint_bytes += answer.ceilings->footprint_bytes;
    sum.read_bytes_per_s += answer.ceilings->read_bytes_per_s;
    sum.copy_bytes_per_s += answer.ceilings->copy_bytes_per_s;
    sum.float32_operations_per_s += answer.ceilings->float32_operations_per_s;
    sum.float64_operations_per_s += answer.ceilings->float64_operations_per_s;
  }
  return sum;
}

bool is_on_a_gpu(const Solution& solution) {
  return solution.device == device::on_gpu && !device::gpus().found.empty();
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
  return wanted > 1 && (job.settings.has_other_hosts() || has_mpi()) ? wanted : 1;
}

std::vector<Configuration> configurations_of(const Job& job, const ProblemPlan& plan) {
  std::vector<Configuration> configurations;
  if (!plan.problem->distribution) {
    for (const int threads : job.thread_counts)
      configurations.emplace_back(Configuration{on_one_rank(job.settings), plan}).settings.threads =
          threads;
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

std::vector<RankHost> usable_hosts(std::vector<RankHost> hosts, const Settings& settings) {
  if (settings.has_other_hosts()) return hosts;
  for (RankHost& host : hosts) host.cpus = settings.cpus;
  return hosts;
}

Ceilings ceilings_of_ranks(std::int64_t case_bytes, const Settings& settings,
                           std::vector<Ceilings>& known) {
  if (!settings.has_other_hosts()) {
    if (settings.ranks == 1) return ceilings_for(case_bytes, settings, known);
    const std::vector<RankHost> hosts =
        usable_hosts(std::vector<RankHost>(settings.ranks), settings);
    return ceilings_for(case_bytes, merge_by_machine(hosts, settings).at(0), known);
  }
  const int threads = settings.ranks * settings.threads;
  const auto found = std::ranges::find_if(known, [&](const Ceilings& other) {
    return other.ranks == settings.ranks && other.threads == threads;
  });
  if (found != known.end() && settings.cache == CacheRule::cold) return *found;
  Ceilings ceilings = measure_hosts(case_bytes, settings);
  ceilings.ranks = settings.ranks;
  ceilings.threads = threads;
  return known.emplace_back(ceilings);
}

void annotate_time(Result& result) {
  if (!result.time || !result.usage || result.usage->ranks.empty()) return;
  if (result.time->clock == "judge") result.time->clock = "ranks";
  result.time->is_oversubscribed =
      std::ranges::any_of(result.usage->ranks, &RankUsage::is_oversubscribed);
  if (result.time->is_oversubscribed)
    result.notes.emplace_back("oversubscribed: timed with more ranks and threads than cores");
}

}  // namespace kj::ranks
