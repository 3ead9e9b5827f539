#include "app/contest/contest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/judging/baselines.hpp"
#include "app/judging/builds.hpp"
#include "app/judging/problem_run.hpp"
#include "base/system/hash.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/problems/solutions.hpp"

namespace kj {

std::string conditions_of(const Contest& contest, const Report& provenance) {
  const Job& job = contest.job;
  const Problem& problem = *contest.plan.problem;
  Words parts{problem.name,
              sha256(read_if_present(source_of(problem).plugin)),
              contest.baseline.hash,
              provenance.machine.cpu,
              provenance.build.version,
              provenance.build.compiler,
              sha256(read_if_present("/proc/self/exe")),
              scope_text(job.selection.scope ? *job.selection.scope : Scope{}),
              describe_sandbox(provenance.sandbox),
              fmt::format("{} {} {} {} {}", job.settings.threads, job.rank_counts[0],
                          job.schedule.workers, job.schedule.rounds, contest.budget_s)};
  append(parts, job.lasting_options);
  for (const Task& task : contest.plan.tasks) {
    if (task.kind != CaseKind::random) parts.push_back(task.item.name + task.hash);
  }
  return join(parts, "\n");
}

Solution choose_baseline(const Contest& contest, const std::optional<std::string>& wanted) {
  const Problem& problem = *contest.plan.problem;
  std::vector<Solution> candidates = choose_solutions(problem, wanted ? Words{*wanted} : Words{});
  if (wanted && candidates.empty())
    throw UsageError(fmt::format("--anchor: {} has no solution {}", problem.name, *wanted));
  std::ranges::stable_partition(candidates,
                                [](const Solution& one) { return one.role == Role::baseline; });
  Job job = contest.job;
  job.shrink_folder.clear();
  job.settings.forbidden.clear();
  job.stop_at_first_failure = true;
  Progress silent = Progress::silent();
  test_problem(job, contest.plan, silent);
  job.self_test = SelfTest::none;
  const Device device = job.build.cuda.takes_cpu ? Device::cpu : Device::cuda;
  std::string why = "there is none for " + to_string(device);
  for (const Solution& candidate : candidates) {
    ProblemPlan plan{&problem, contest.plan.tasks, {candidate}};
    std::erase_if(plan.tasks, [](const Task& task) { return !task.is_timed(); });
    build_for(plan.solutions[0], problem, job);
    if (plan.solutions[0].device != device) continue;
    Report report;
    judge_problem(job, plan, report, silent);
    if (report.results.empty()) continue;  // A peer that compiles is not checked unless named.
    const auto failed = std::ranges::find_if(
        report.results, [](const Result& result) { return result.failure.has_value(); });
    if (failed == report.results.end()) return plan.solutions[0];
    why = fmt::format("{} gets {} on {}: {}", candidate.name, to_string(failed->verdict()),
                      failed->case_name, failed->failure->cause);
  }
  throw std::runtime_error(
      "no solution can be the baseline that entries are timed against (see --anchor): " + why);
}

}  // namespace kj
