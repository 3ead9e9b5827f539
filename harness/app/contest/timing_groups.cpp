// Times the qualified entries.
#include <fmt/format.h>

#include <algorithm>

#include "app/contest/contest.hpp"
#include "app/contest/standings.hpp"
#include "app/judging/builds.hpp"
#include "app/judging/configurations.hpp"
#include "app/judging/problem_run.hpp"
#include "base/system/hash.hpp"

namespace kj {
namespace {

using Field = std::vector<Entry*>;

class GroupTimer {
 public:
  GroupTimer(const Contest& contest, const ResultCache& cache, Report& report, Progress& progress)
      : contest_(contest), cache_(cache), report_(report), progress_(progress) {}

  /// A report for each entry, unless it failed, which its checks then say.
  std::vector<std::optional<Report>> time_together(const Field& field, const std::string& stage,
                                                   int workers) {
    Job job = contest_.job;
    job.schedule.workers = workers;
    // No content is seen in two timing groups, so there is nothing to gain from remembering one.
    std::string members = std::to_string(workers);
    for (const Entry* entry : field) members += " " + entry->key;
    job.settings.seed = derive_noise(job.settings.seed, members).bits(0) & most_seed;
    std::vector<Runner> runners;
    for (Entry* entry : field) runners.push_back(runner_for(*entry, job));
    ProblemPlan timed_plan = contest_.plan;
    std::erase_if(timed_plan.tasks, [](const Task& task) { return !task.is_timed(); });
    progress_.begin(stage, std::ssize(timed_plan.tasks));
    int done = 0;
    for (const Configuration& configuration : configurations_of(job, timed_plan)) {
      WorkerPool pool(configuration.settings);
      for (const Task& task : configuration.plan.tasks) {
        progress_.update(done++, task.item.name);
        time_case(task, runners, job, pool);
      }
    }
    std::vector<std::optional<Report>> reports;
    for (Runner& runner : runners) {
      runner.report.machine.ceilings = report_.machine.ceilings;
      reports.push_back(runner.entry->is_qualified() ? std::optional(runner.report) : std::nullopt);
    }
    return reports;
  }

 private:
  struct Runner {
    Entry* entry;
    Solution solution;
    Report report;
    double left_s;
  };

  Runner runner_for(Entry& entry, const Job& job) {
    Runner runner{
        &entry, entry.solution, {.seed = job.settings.seed, .complete = true}, contest_.budget_s};
    build_for(runner.solution, *contest_.plan.problem, job);
    if (runner.solution.source_hash != entry.solution.source_hash)
      runner.solution.unusable = Failure{Verdict::skipped, "it changed after it had been checked"};
    if (runner.solution.unusable) entry.checks->results.at(0).failure = runner.solution.unusable;
    return runner;
  }

  void time_case(const Task& task, std::vector<Runner>& runners, const Job& job, WorkerPool& pool) {
    const Solution& baseline = contest_.baseline;
    Solutions solutions{&baseline};
    std::map<const Solution*, double> allowances_s;
    for (const Runner& runner : runners) {
      if (!runner.entry->is_qualified()) continue;
      solutions.push_back(&runner.solution);
      allowances_s[&runner.solution] = runner.left_s;
    }
    if (allowances_s.empty()) return;
    const Measurement measurement =
        measure_on_schedule(task, solutions, job, pool, report_.machine.ceilings, {}, allowances_s);
    if (const std::optional<Failure>& failure = measurement.of(baseline).failure)
      throw std::runtime_error(
          fmt::format("the baseline could not be timed on {}: {}", task.item.name, failure->cause));
    // An entry may have any name, so its role tells it from the baseline.
    const auto result_of = [&](const Solution& solution, Role role) {
      Results results(job.selection.scope.get());
      Result result =
          record_timed(results, job, {task, solution, pool.settings()}, measurement, &baseline);
      result.solution = role == Role::baseline ? baseline_name : "entry";
      result.role = role;
      return result;
    };
    for (Runner& runner : runners) {
      if (!allowances_s.contains(&runner.solution)) continue;
      runner.left_s -= measurement.of(runner.solution).spent_s;
      const Result result = result_of(runner.solution, Role::candidate);
      append(runner.report.results, {result, result_of(baseline, Role::baseline)});
      if (result.failure) disqualify(*runner.entry, result);
    }
  }

  void disqualify(Entry& entry, const Result& failed) const {
    Result& checked =
        *std::ranges::find(entry.checks->results, failed.case_name, &Result::case_name);
    checked = failed;
    if (failed.verdict() != Verdict::skipped) cache_.keep(entry.key, *entry.checks);
  }

  const Contest& contest_;
  const ResultCache& cache_;
  Report& report_;
  Progress& progress_;
};

Field qualified_for(const Contest& contest, std::vector<Entry>& entries) {
  Field field;
  for (Entry& entry : entries) {
    if (entry.is_qualified() && entry.checks->results.at(0).device == contest.baseline.device)
      field.push_back(&entry);
  }
  return field;
}

void time_groups(const Contest& contest, Field field, GroupTimer& timer, const ResultCache& cache) {
  std::erase_if(field, [](const Entry* entry) { return entry->group_timing.has_value(); });
  const std::size_t groups = (field.size() + contest.group_size - 1) / contest.group_size;
  for (std::size_t group = 0; group < groups; ++group) {
    Field members;
    for (std::size_t i = group; i < field.size(); i += groups) members.push_back(field[i]);
    const auto reports =
        timer.time_together(members, fmt::format("Timing group {} of {}", group + 1, groups),
                            contest.job.schedule.workers);
    for (std::size_t i = 0; i < members.size(); ++i) {
      members[i]->group_timing = reports[i];
      if (reports[i]) cache.keep(members[i]->key + "-group", *reports[i]);
    }
  }
}

// Follows an entry's key in the name of its stored report from the final of these `members`.
std::string final_suffix(const Field& members) {
  Words keys;
  for (const Entry* entry : members) keys.push_back(entry->key);
  std::ranges::sort(keys);
  return "-final-" + sha256(join(keys, " ")).substr(0, 16);
}

void time_leaders(const Contest& contest, const Field& leaders, GroupTimer& timer,
                  const ResultCache& cache) {
  const std::string suffix = final_suffix(leaders);
  std::vector<std::optional<Report>> reports;
  for (const Entry* entry : leaders) reports.push_back(cache.find(entry->key + suffix));
  const auto is_whole = [&] {
    return std::ranges::all_of(reports, &std::optional<Report>::has_value);
  };
  if (!is_whole())
    reports = timer.time_together(leaders,
                                  "Timing " + counted(std::ssize(leaders), "leader") + " together",
                                  2 * contest.job.schedule.workers);
  for (std::size_t i = 0; i < leaders.size(); ++i) {
    Entry& entry = *leaders[i];
    if (!reports[i]) continue;
    entry.final_timing = reports[i];
    cache.keep(entry.key + suffix, *reports[i]);
    if (entry.group_timing) continue;
    entry.group_timing = reports[i];
    cache.keep(entry.key + "-group", *reports[i]);
  }
  if (is_whole()) return;
  // Those that are left have shared their rounds, so that stands as their own last timing group.
  Field left = leaders;
  std::erase_if(left, [](const Entry* entry) { return !entry->is_qualified(); });
  for (const Entry* entry : left) cache.keep(entry->key + final_suffix(left), *entry->final_timing);
}

}  // namespace

void time_entries(const Contest& contest, std::vector<Entry>& entries, const ResultCache& cache,
                  Report& report, Progress& progress) {
  GroupTimer timer(contest, cache, report, progress);
  Field field = qualified_for(contest, entries);
  for (Entry* entry : field) entry->group_timing = cache.find(entry->key + "-group");
  if (field.size() > contest.leaders) time_groups(contest, field, timer, cache);
  // The leaders' first times were picked for being good, so they are replaced and not added to.
  // That can lift another above them, whose time may be as lucky. Each final has a new member.
  while (true) {
    field = qualified_for(contest, entries);
    if (field.size() > contest.leaders) {
      std::ranges::stable_sort(field, std::greater{}, [](const Entry* entry) {
        return score_of(evidence_in(*entry->best_timing())).median;
      });
      field.resize(contest.leaders);
    }
    if (std::ranges::all_of(field,
                            [](const Entry* entry) { return entry->final_timing.has_value(); }))
      return;
    time_leaders(contest, field, timer, cache);
  }
}

}  // namespace kj
