#include "engine/results.hpp"

#include <fmt/format.h>

#include "engine/backends/gpu/emulated_pytorch.hpp"
#include "model/tensors/sectors.hpp"
#include "model/types/suite.hpp"

namespace kj {
namespace {

// A solution that has hung or run out of memory this often is not run again: each costs seconds.
constexpr int most_costly_failures = 3;
constexpr double busy_waiting_share = 0.25;

void add_time(Result& result, const Task& task, const Timed& timed, const Steal& steal) {
  result.time = {estimate(timed.samples), timed.samples, timed.batch.total(),
                 task.has_given_input() || timed.batch.passes > 1};
  backend_for(*task.problem, result.device)
      .annotate(result, *timed.solution, timed.counted, timed.retaken_rounds);
  Words& notes = result.notes;
  if (task.has_given_input())
    notes.emplace_back("timed on repeated content, because the case gives its values");
  if (timed.replaced_samples > 0)
    notes.emplace_back(
        "its repeated calls were too quick to have done the work, so the time is that on fresh "
        "content");
  std::vector<double> waiting_shares(timed.counted.size());
  std::ranges::transform(timed.counted, waiting_shares.begin(),
                         [](const Sample& sample) { return sample.waited_s / sample.seconds; });
  if (median(waiting_shares) > busy_waiting_share)
    notes.emplace_back(
        "other programs had its CPUs for much of the time, so the time may be too high");
  if (result.device == Device::cpu && steal.is_heavy())
    notes.emplace_back(
        "this virtual machine's host took its CPUs away for much of the time, so the time may be "
        "too high");
  if (result.floor && result.time->seconds.median < result.floor->seconds && timed.whole_checks > 0)
    notes.emplace_back("faster than the measured roofline, so a timed output was checked whole");
}

}  // namespace

Result ResultSubject::blank_result() const {
  Words notes = device::emulation_notes(solution);
  if (SuiteProblem* suite = as_suite(*task.problem)) {
    if (const std::string changes = suite->changed_sizes(task.item); !changes.empty())
      notes.push_back("scaled down: " + changes);
  }
  return {.problem = task.problem->name,
          .solution = solution.name,
          .case_name = task.item.name,
          .case_hash = task.hash,
          .case_file = task.file,
          .case_kind = task.kind,
          .solution_hash = solution.hash,
          .device = solution.device,
          .threads = settings.threads,
          .ranks = settings.ranks,
          .cache = settings.cache,
          .role = solution.role,
          .can_fail_run = solution.role != Role::peer || solution.is_named,
          .notes = notes};
}

Result* Results::find(const ResultSubject& subject) {
  const auto found = results_.find(subject.key());
  return found == results_.end() ? nullptr : &found->second;
}

Result& Results::record(const ResultSubject& subject, const Outcome& outcome) {
  const Solution& solution = subject.solution;
  Result& result = results_.try_emplace(subject.key(), subject.blank_result()).first->second;
  result.failure = outcome.failure;
  forbid_declining(scope_, solution, result.failure);
  result.error_ratio =
      outcome.failure ? std::nullopt : std::max(result.error_ratio, outcome.error_ratio);
  const double earlier_compile_s = result.usage ? result.usage->compile_s : 0;
  result.usage = outcome.failure ? std::nullopt : std::optional(outcome.usage);
  if (result.usage) result.usage->compile_s = std::max(result.usage->compile_s, earlier_compile_s);
  if (outcome.suite_rule) result.suite_rule = outcome.suite_rule;
  if (outcome.trace) result.work = outcome.trace;
  result.counters.reset();
  if (outcome.counts && !outcome.failure)
    result.counters = sum_up(*outcome.counts, least_sectors(subject.task));

  const Verdict verdict = result.verdict();
  if (outcome.failure && outcome.failure->at_load) exclusions_[&solution] = *outcome.failure;
  if (is_fault(verdict)) ++faults_[solution.name];
  if (outcome.failure && outcome.failure->outlasted_compiling)
    exclusions_.try_emplace(
        &solution, Failure{Verdict::skipped, "not run after a first call that did not return"});
  if ((verdict == Verdict::timeout || verdict == Verdict::out_of_memory) &&
      ++costly_failures_[&solution] == most_costly_failures) {
    exclusions_.try_emplace(
        &solution,
        Failure{Verdict::skipped, fmt::format("not run after {} cases ended in {}",
                                              most_costly_failures, to_string(verdict))});
  }
  return result;
}

Result& Results::record(const ResultSubject& subject, const Measurement& measurement,
                        const Solution* baseline) {
  const Timed& timed = measurement.of(subject.solution);
  Result& result = record(subject, timed);
  if (is_fault(result.verdict())) result.failure->cause.insert(0, "while it was timed: ");
  if (timed.failure || timed.is_drowned_out()) return result;
  result.floor = measurement.floor;
  add_time(result, subject.task, timed, measurement.steal);
  if (!measurement.why_no_floor.empty()) result.notes.push_back(measurement.why_no_floor);
  if (baseline == nullptr || measurement.of(*baseline).failure) return result;
  const Samples& over = measurement.of(*baseline).samples;
  if (const auto ratio = paired_ratio(over, timed.samples))
    result.speedup = {baseline->name, *ratio, baseline->hash, median(over.values)};
  return result;
}

int Results::faults_of(const std::string& solution) const {
  return faults_.contains(solution) ? faults_.at(solution) : 0;
}

std::optional<Failure> Results::exclusion_of(const Solution& solution) const {
  return exclusions_.contains(&solution) ? exclusions_.at(&solution) : solution.unusable;
}

}  // namespace kj
