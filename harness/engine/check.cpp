#include "engine/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/machine.hpp"

namespace kj {
namespace {

// Up to this size a case is called twice: once against the guard page before it, once against the
// one after.
constexpr std::int64_t small_case_bytes = 4 << 20;

void check_fill(Executor& executor, int calls, const std::string& fill,
                const std::vector<const Solution*>& solutions, std::vector<Outcome>& outcomes) {
  executor.load({check_label(fill), calls, true, fill});
  for (std::size_t i = 0; i < solutions.size(); ++i) {
    Outcome& outcome = outcomes[i];
    if (outcome.failure) continue;
    std::unique_ptr<PreparedSolution> prepared;
    outcome.attempt([&] {
      prepared = executor.enter(*solutions[i], 0);
      outcome.error_ratio = std::max(outcome.error_ratio, prepared->sample({calls}).error_ratio);
    });
    outcome.finish(prepared.get());
    if (outcome.failure && outcome.failure->verdict == Verdict::wrong_answer && !fill.empty()) {
      outcome.failure->cause += fmt::format(" (on inputs from the fill '{}')", fill);
    }
  }
}

bool has_timed_distribution(const Task& task) {
  const Problem& problem = *task.problem;
  return task.is_timed() && std::ranges::all_of(task.item.inputs, [&](const Input& input) {
           return !input.is_given() && (problem.fills.empty() || input.fill == problem.fills[0]);
         });
}

}  // namespace

Words planted_fills(const Task& task) {
  return has_timed_distribution(task) ? task.problem->planted_fills : Words{};
}

std::string timed_fill(const Task& task) {
  return has_timed_distribution(task) ? task.problem->varied_fill : "";
}

void Outcome::finish(PreparedSolution* prepared) {
  if (prepared == nullptr) return;
  try {
    const Usage last = prepared->finish();
    usage = {std::max(usage.prepare_s, last.prepare_s),
             std::max(usage.extra_memory_bytes, last.extra_memory_bytes), last.ranks};
  } catch (Failure& caught) {
    caught.cause = "in kj_release: " + caught.cause;
    if (!failure || !is_fault(failure->verdict)) failure = caught;
  }
}

std::vector<Outcome> check_task(const Task& task, const std::vector<const Solution*>& solutions,
                                WorkerPool& pool) {
  std::vector<Outcome> outcomes(solutions.size());
  Words fills = planted_fills(task);
  fills.insert(fills.begin(), "");
  try {
    // Each rank's agent asks this of its own host.
    if (!task.problem->distribution) require_memory(task.needed_bytes());
    if (solutions.empty()) return outcomes;
    const int calls = task.needed_bytes() <= small_case_bytes ? small_case_calls : 1;
    const std::unique_ptr<Executor> executor = make_executor({task, calls, Alignment::tight}, pool);
    for (const std::string& fill : fills) {
      if (std::ranges::all_of(outcomes,
                              [](const Outcome& outcome) { return outcome.failure.has_value(); }))
        break;
      check_fill(*executor, calls, fill, solutions, outcomes);
    }
  } catch (const Failure& common) {
    for (Outcome& outcome : outcomes) outcome.failure = outcome.failure.value_or(common);
  }
  return outcomes;
}

void require_memory(std::int64_t bytes) {
  if (bytes <= small_case_bytes) return;
  // With a margin for the answers and for the workers themselves.
  const std::int64_t wanted = bytes + std::min<std::int64_t>(bytes, 256 << 20);
  if (const std::int64_t available = available_memory_bytes(); wanted > available) {
    throw Failure{Verdict::skipped, fmt::format("the case needs {} of memory, and {} is available",
                                                bytes_text(wanted), bytes_text(available))};
  }
}

}  // namespace kj
