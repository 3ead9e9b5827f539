#include "engine/scaled_failures.hpp"

#include <fmt/format.h>

#include "base/system/encoding.hpp"
#include "catalog/sources/solution_folder.hpp"
#include "engine/check.hpp"
#include "model/types/suite.hpp"

namespace kj {
namespace {

// A case with more work than this may outlast the time limit on the emulator.
constexpr double most_work_in_time = 1 << 22;

std::string text_of(const Solution& solution) {
  std::string text;
  if (solution.language == Language::shared_object) return text;
  for (const fs::path& file : files_of(solution)) text += read_source(file) + "\n";
  return text;
}

// A kernel that does far more work than its problem needs has not hung, if it ends on less.
bool is_only_slow(const Task& task, const Solution& solution, WorkerPool& pool) {
  constexpr double reduction = 256;
  if (task.work() > most_work_in_time) return true;
  SuiteProblem* suite = as_suite(*task.problem);
  if (suite == nullptr) return false;
  const std::optional<Case> smaller = suite->scaled(task.item, {.work = task.work() / reduction});
  if (!smaller) return false;
  const Task again = make_task(*task.problem, *smaller);
  if (again.hash == task.hash) return false;
  const std::optional<Failure> failure = check_case(again, {&solution}, pool).at(&solution).failure;
  return !failure || failure->verdict != Verdict::timeout;
}

}  // namespace

void excuse_scaled_failure(const Task& task, const Solution& solution, WorkerPool& pool,
                           Outcome& outcome) {
  SuiteProblem* suite = as_suite(*task.problem);
  std::optional<Failure>& failure = outcome.failure;
  if (!failure || failure->at_load) return;
  if (failure->verdict == Verdict::timeout && solution.device == Device::cuda_emulated &&
      is_only_slow(task, solution, pool)) {
    failure = Failure{
        Verdict::skipped,
        "too large to emulate in time; it needs a real GPU, or `check` with a lower --max-work"};
    return;
  }
  if (suite == nullptr || !outcome.failed_fill.empty() ||
      solution.environment.contains(reference_variable) ||
      (failure->verdict != Verdict::wrong_answer && failure->verdict != Verdict::crash))
    return;
  const std::optional<SizeDoubt> doubt = suite->size_doubt(task.item, text_of(solution));
  if (!doubt) return;
  bool has_passed = false;
  if (doubt->item) {
    const Outcome again =
        check_case(make_task(*task.problem, *doubt->item), {&solution}, pool).at(&solution);
    has_passed = !again.failure;
    if (again.failure && (again.failure->verdict == Verdict::wrong_answer ||
                          again.failure->verdict == Verdict::crash)) {
      outcome.suite_rule = again.suite_rule;
      if (outcome.suite_rule && !outcome.suite_rule->passed)
        outcome.suite_rule->message += fmt::format(" (in a second try, at {})", doubt->sizes);
      return;
    }
  }
  failure = Failure{
      Verdict::unsupported,
      fmt::format("it {} written for {}, {}; at these sizes: {}", has_passed ? "is" : "may be",
                  doubt->sizes, has_passed ? "where it passes" : "which are too large to try",
                  failure->cause),
      failure->output};
  outcome.suite_rule.reset();
}

}  // namespace kj
