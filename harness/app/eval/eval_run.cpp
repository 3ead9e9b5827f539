#include "app/eval/eval_run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "app/contest/entries.hpp"
#include "app/eval/solution_summary.hpp"
#include "base/system/errors.hpp"
#include "base/system/hash.hpp"
#include "base/system/interrupt.hpp"
#include "model/reports/report_file.hpp"

namespace kj {
namespace {

// Of a child that had only the problem's own baseline to judge.
bool shows_broken_problem(const ChildOutcome& outcome) {
  return !outcome.report ||
         std::ranges::any_of(outcome.report->results, is_fault, &Result::verdict);
}

}  // namespace

EvalRun::EvalRun(EvalPlan plan, std::vector<SetProblem> problems, bool starts_afresh)
    : plan_(std::move(plan)), problems_(std::move(problems)) {
  prepare_to_write(plan_.state / "verdict");
  for (std::size_t p = 0; p < problems_.size(); ++p) {
    const std::string hash = problems_[p].files.empty() ? "" : hash_of_problem(problems_[p]);
    for (std::size_t s = 0; s < problems_[p].files.size(); ++s)
      admit(entrants_.emplace_back(Entrant{p, s}), hash, starts_afresh);
  }
  news_.clear();
  make_batches();
}

// A verdict that the budget decided holds for that budget alone.
fs::path EvalRun::file_of(const Entrant& entrant, bool is_late) const {
  return plan_.state /
         (entrant.key + (is_late ? fmt::format("-{}", plan_.budget_s) : "") + ".json");
}

std::optional<Report> EvalRun::stored(const Entrant& entrant) const {
  const auto has_other_threads = [&](const Result& result) {
    return result.time && result.device == Device::cpu && result.threads != plan_.threads;
  };
  for (const bool is_late : {false, true}) {
    try {
      Report own = read_report(file_of(entrant, is_late));
      if (!own.results.empty() && std::ranges::none_of(own.results, has_other_threads)) return own;
    } catch (const UsageError&) {
      continue;  // There is none, or it is damaged.
    }
  }
  return std::nullopt;
}

void EvalRun::admit(Entrant& entrant, const std::string& problem_hash, bool starts_afresh) {
  const SetProblem& problem = problems_[entrant.problem];
  const fs::path& file = problem.files[entrant.solution];
  const Entry entry = entry_at(file, plan_.follows_links);
  entrant.key = sha256(join({plan_.conditions, problem.summary.path, problem_hash,
                             fs::absolute(file).lexically_normal(), entry.key},
                            "\n"))
                    .substr(0, 32);
  ++waiting_;
  if (starts_afresh) {
    for (const bool is_late : {false, true}) fs::remove(file_of(entrant, is_late));
  }
  if (entry.solution.unusable) {
    settle(entrant, report_of_failure(*entry.solution.unusable));
  } else if (const std::optional<Report> own = stored(entrant)) {
    if (!own->solutions.empty()) earlier_seed_ = own->seed;
    settle(entrant, *own);
  }
}

// Small enough that no job is left without one.
void EvalRun::make_batches() {
  const std::size_t jobs = plan_.slots.size();
  const std::size_t size = std::min(plan_.batch_size, (waiting_ + jobs - 1) / jobs);
  for (Entrant& entrant : entrants_) {
    if (!entrant.results.empty()) continue;
    if (queue_.empty() || queue_.back().entrants.size() == size ||
        queue_.back().entrants[0]->problem != entrant.problem)
      queue_.emplace_back();
    queue_.back().entrants.push_back(&entrant);
  }
}

Launch EvalRun::launch_for(const Batch& batch, std::size_t slot, std::uint64_t seed) const {
  const SetProblem& problem = problems_[batch.entrants[0]->problem];
  Words words{plan_.command, problem.summary.path};
  for (const Words& more :
       {plan_.options, plan_.slots[slot].arguments, Words{"--seed", std::to_string(seed)}})
    append(words, more);
  if (batch.setback) {
    append(words, {"--solution", std::string(baseline_name)});
  } else {
    append(words, plan_.device);
    for (const Entrant* entrant : batch.entrants)
      append(words, {"--solution", problem.files[entrant->solution]});
  }
  return {words, plan_.slots[slot].environment};
}

void EvalRun::judge(std::uint64_t seed, const std::function<void(const EvalProblem&)>& on_judged) {
  struct Running {
    Batch batch;
    std::unique_ptr<ChildJudge> child;
  };
  std::vector<Running> slots(plan_.slots.size());
  while (waiting_ > 0) {
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      auto& [batch, child] = slots[slot];
      std::optional<ChildOutcome> outcome = child ? child->outcome() : std::nullopt;
      // A signal to the whole job reaches the children too, and is not a solution's fault.
      throw_if_interrupted();
      if (outcome) {
        child.reset();
        take(batch, std::move(*outcome));
      }
      if (child || queue_.empty()) continue;
      batch = std::move(queue_.front());
      queue_.pop_front();
      const std::size_t solutions = batch.setback ? 1 : batch.entrants.size();
      child = std::make_unique<ChildJudge>(launch_for(batch, slot, seed),
                                           plan_.scratch / fmt::format("{}.json", slot),
                                           plan_.budget_s * static_cast<double>(solutions));
    }
    for (const Entrant* entrant : std::exchange(news_, {})) {
      EvalProblem problem = problems_[entrant->problem].summary;
      problem.solutions = {EvalSolution(problem.solutions[entrant->solution])};
      on_judged(problem);
    }
    usleep(20'000);
  }
}

void EvalRun::take(Batch batch, ChildOutcome outcome) {
  const std::size_t index = batch.entrants[0]->problem;
  if (batch.setback) {
    is_sound_[index] = !shows_broken_problem(outcome);
  } else if (outcome.report) {
    for (Entrant* entrant : batch.entrants)
      record(*entrant, part_about(*outcome.report, problems_[index].files[entrant->solution]));
    return;
  } else {
    batch.setback = std::move(outcome);
  }
  if (!is_sound_.contains(index)) {
    queue_.push_front(std::move(batch));
  } else if (is_sound_[index]) {
    blame_solutions(batch);
  } else {
    blame_problem(batch, batch.setback->error);
  }
}

void EvalRun::blame_solutions(const Batch& batch) {
  if (batch.entrants.size() > 1) {
    for (Entrant* entrant : batch.entrants) queue_.push_front({{entrant}});
    return;
  }
  const ChildOutcome& setback = *batch.setback;
  const Failure failure = setback.is_late         ? Failure{Verdict::timeout, setback.error}
                          : setback.refused_input ? Failure{Verdict::compile_error, setback.error}
                                                  : machine_fault(setback.error);
  record(*batch.entrants[0], report_of_failure(failure), setback.is_late);
}

void EvalRun::blame_problem(const Batch& batch, const std::string& fault) {
  const std::size_t index = batch.entrants[0]->problem;
  problems_[index].summary.fault = fault;
  std::vector<Entrant*> unjudged = batch.entrants;
  std::erase_if(queue_, [&](const Batch& other) {
    const bool is_of_problem = other.entrants[0]->problem == index;
    if (is_of_problem) append(unjudged, other.entrants);
    return is_of_problem;
  });
  for (Entrant* entrant : unjudged)
    settle(*entrant, report_of_failure({Verdict::skipped, "its problem could not be used"}));
}

void EvalRun::record(Entrant& entrant, const Report& own, bool is_late) {
  if (is_lasting(own)) write_file(file_of(entrant, is_late), to_json(own));
  settle(entrant, own);
}

void EvalRun::settle(Entrant& entrant, const Report& own) {
  EvalProblem& problem = problems_[entrant.problem].summary;
  EvalSolution& solution = problem.solutions[entrant.solution];
  entrant.results = summarise(own, problem.name, solution);
  entrant.info = own.solutions;
  for (SolutionInfo& info : entrant.info) {
    info.problem = problem.name;
    info.name = solution.name;
  }
  if (!own.machine.gpus.empty()) gpus_ = own.machine.gpus;
  news_.push_back(&entrant);
  --waiting_;
}

void EvalRun::fill(Report& report) const {
  report.evaluation->problems.clear();
  for (const SetProblem& problem : problems_)
    report.evaluation->problems.push_back(problem.summary);
  report.results.clear();
  report.solutions.clear();
  for (const Entrant& entrant : entrants_) {
    append(report.results, entrant.results);
    append(report.solutions, entrant.info);
  }
  report.machine.gpus = gpus_;
}

}  // namespace kj
