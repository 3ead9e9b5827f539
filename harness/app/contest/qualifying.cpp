// Each entry is built and checked by a fork of the judge, which can be ended when its time is up
// and takes its memory with it.
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <list>

#include "app/contest/contest.hpp"
#include "app/judging/problem_run.hpp"
#include "base/system/clock.hpp"
#include "base/system/interrupt.hpp"
#include "model/reports/report_file.hpp"

namespace kj {
namespace {

constexpr double grace_to_stop_s = 5;

void check_entry(const Contest& contest, Solution solution, int slot, const fs::path& result) {
  Job job = contest.job;
  job.self_test = SelfTest::none;  // Choosing the baseline has done that.
  Cpus& cpus = job.settings.cpus;
  std::ranges::rotate(cpus, cpus.begin() + slot * job.settings.threads % std::ssize(cpus));
  // Its device is judged afterwards, so that it is unranked and not just left out.
  job.build.cuda.takes_cpu = job.build.cuda.takes_cuda = true;
  ProblemPlan plan{contest.plan.problem, contest.plan.tasks, {std::move(solution)}};
  Report report{.seed = job.settings.seed};
  try {
    Progress silent = Progress::silent();
    judge_problem(job, plan, report, silent);
    report.complete = true;
  } catch (const Interrupted&) {
    report.complete = false;
  }
  write_file(result, to_json(report));
}

class EntryCheck {
 public:
  EntryCheck(const Contest& contest, Entry& examined, int free_slot, const ResultCache& cache)
      : entry(&examined),
        slot(free_slot),
        result_(cache.folder() / (examined.key + ".draft")),
        deadline_s_(now_s() + contest.budget_s) {
    std::fflush(nullptr);
    id_ = fork();
    require_system(id_ >= 0, "cannot start a process");
    if (id_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      check_entry(contest, examined.solution, slot, result_);
      _exit(0);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "kjudge: %s\n",
                   printable(examined.solution.name + ": " + error.what()).c_str());
    }
    _exit(exit_inconclusive);
  }
  EntryCheck(const EntryCheck&) = delete;
  EntryCheck& operator=(const EntryCheck&) = delete;
  ~EntryCheck() {
    deadline_s_ = std::min(deadline_s_, now_s());
    while (!has_ended()) usleep(2000);
    std::error_code absent;
    fs::remove(result_, absent);
  }

  bool has_ended() {
    if (id_ == 0 || waitpid(id_, nullptr, WNOHANG) != 0) id_ = 0;
    if (id_ != 0 && now_s() > deadline_s_ && !std::exchange(is_late_, true)) kill(id_, SIGTERM);
    if (id_ != 0 && now_s() > deadline_s_ + grace_to_stop_s) kill(id_, SIGKILL);
    return id_ == 0;
  }

  [[nodiscard]] bool is_late() const { return is_late_; }
  [[nodiscard]] Report report() const {
    return fs::exists(result_) ? read_report(result_) : Report{};
  }

  Entry* entry;
  int slot;

 private:
  fs::path result_;
  double deadline_s_;
  pid_t id_ = 0;
  bool is_late_ = false;
};

// The case that it had got to takes the blame.
void end_early(Report& report, const Contest& contest, const Entry& entry, const Failure& failure) {
  const auto next = std::ranges::find_if(contest.plan.tasks, [&](const Task& task) {
    return std::ranges::count(report.results, task.item.name, &Result::case_name) == 0;
  });
  if (next != contest.plan.tasks.end())
    report.results
        .emplace_back(ResultSubject{*next, entry.solution, contest.job.settings}.blank_result())
        .failure = failure;
  report.complete = true;
}

void record(const Contest& contest, const EntryCheck& checker, const ResultCache& cache) {
  Entry& entry = *checker.entry;
  Report report = checker.report();
  if (!report.complete) {
    end_early(report, contest, entry,
              checker.is_late()
                  ? Failure{Verdict::timeout,
                            fmt::format("its build and checks took more than the budget of {:g} s",
                                        contest.budget_s)}
                  : machine_fault("the judge failed while checking it"));
  }
  const auto has = [&](const auto& is_so) {
    return std::ranges::any_of(report.results, is_so, &Result::verdict);
  };
  // What the machine lacked, it may have next time.
  if (std::ranges::none_of(report.results, &Result::is_machine_fault) &&
      (has(is_fault) || !has([](Verdict verdict) { return verdict == Verdict::skipped; })))
    cache.keep(entry.key, report);
  entry.checks = std::move(report);
}

}  // namespace

void qualify(const Contest& contest, std::vector<Entry>& entries, const ResultCache& cache,
             Progress& progress) {
  std::vector<Entry*> waiting;
  for (Entry& entry : entries) {
    entry.checks = cache.find(entry.key);
    if (!entry.checks) waiting.insert(waiting.begin(), &entry);
  }
  const std::int64_t total = std::ssize(waiting);
  const std::int64_t known = std::ssize(entries) - total;
  progress.begin(fmt::format("Checking {}{}", counted(total, "submission"),
                             known > 0 ? fmt::format(" ({} checked before)", known) : ""),
                 total);
  std::list<EntryCheck> running;
  while (!waiting.empty() || !running.empty()) {
    for (int slot = 0; slot < contest.jobs && !waiting.empty(); ++slot) {
      if (std::ranges::count(running, slot, &EntryCheck::slot) > 0) continue;
      progress.update(total - std::ssize(waiting), waiting.back()->solution.name);
      running.emplace_back(contest, *waiting.back(), slot, cache);
      waiting.pop_back();
    }
    usleep(5000);
    running.remove_if([&](EntryCheck& checker) {
      if (!checker.has_ended()) return false;
      throw_if_interrupted();
      record(contest, checker, cache);
      return true;
    });
    throw_if_interrupted();
  }
}

}  // namespace kj
