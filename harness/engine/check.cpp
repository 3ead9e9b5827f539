#include "engine/check.hpp"

#include <fmt/format.h>

#include "base/system/interrupt.hpp"
#include "engine/scaled_failures.hpp"
#include "engine/self_test.hpp"

namespace kj {
namespace {

// Up to this size a case is called twice: once against the guard page before it, once against the
// one after.
constexpr std::int64_t small_case_bytes = 4 << 20;

// Beyond this, as in cases for a GPU, a baseline that was not chosen takes too long.
constexpr std::int64_t most_baseline_bytes = 256 << 20;

// A problem's own reference is all library calls, and tracing them would only slow its test.
bool is_traced(const Solution& solution) {
  return solution.is_named || !solution.environment.contains(reference_variable);
}

void add_trace(CallTrace trace, const std::string& fill, const Solution& solution,
               const Settings& settings, Outcome& outcome) {
  // On planted values, a kernel may rightly leave an operator's result as it is.
  if (!fill.empty()) trace.answer_from.clear();
  merge_trace(outcome.trace, trace);
  if (solution.role != Role::candidate && !solution.is_named) return;
  if (std::optional<Failure> breach = forbidden_call(trace, settings.forbidden);
      breach && (!outcome.failure || outcome.failure->verdict == Verdict::wrong_answer))
    outcome.failure = std::move(breach);
}

void check_fill(Executor& executor, int calls, const std::string& fill, const Solution& solution,
                const Settings& settings, Outcome& outcome) {
  std::unique_ptr<PreparedSolution> prepared;
  outcome.attempt([&] {
    prepared = executor.enter(solution, 0);
    const bool is_counted = fill.empty() && solution.device == Device::cuda_emulated;
    const Sample sample = prepared->sample(
        {.calls = calls, .is_traced = is_counted || is_traced(solution), .is_counted = is_counted});
    outcome.error_ratio = std::max(outcome.error_ratio, sample.error_ratio);
    if (is_counted) outcome.counts = sample.counts;
  });
  if (prepared && prepared->suite_rule) outcome.suite_rule = prepared->suite_rule;
  if (const std::optional<CallTrace> trace = prepared ? prepared->trace() : std::nullopt)
    add_trace(*trace, fill, solution, settings, outcome);
  outcome.finish(prepared.get());
  if (outcome.failure) outcome.failed_fill = fill;
  if (outcome.failure && outcome.failure->verdict == Verdict::wrong_answer && !fill.empty())
    outcome.failure->cause += fmt::format(" (on inputs from the fill '{}')", fill);
}

// Each that needs a device alone has a turn of its own, since its worker is slow to start again.
std::vector<Solutions> turns_of(const std::vector<Solution>& solutions) {
  std::vector<Solutions> turns(1);
  for (const Solution& solution : solutions)
    (solution.is_exclusive ? turns.emplace_back() : turns[0]).push_back(&solution);
  return turns;
}

std::optional<Failure> obstacle_to(const Task& task, const Solution& solution,
                                   const CheckPlan& plan, const Results& results) {
  if (std::optional<Failure> exclusion = results.exclusion_of(solution)) return exclusion;
  if (plan.stops_at_first_failure && results.faults_of(solution.name) > 0)
    return Failure{Verdict::skipped, "not run after its first failure"};
  if (solution.compiles && !solution.is_named && !task.is_timed())
    return Failure{Verdict::skipped,
                   "it compiles for each shape, so it runs only the timed cases (--solution " +
                       solution.name + " runs all)"};
  if (plan.fitting_work && task.work() <= *plan.fitting_work) return std::nullopt;
  return backend_for(*task.problem, solution.device).obstacle(task, solution, plan.suite);
}

class BaselineTest {
 public:
  explicit BaselineTest(const CheckPlan& plan)
      : baseline_(plan.baseline),
        is_extra_(baseline_ != nullptr && std::ranges::count(plan.cases.solutions, baseline_->name,
                                                             &Solution::argument) == 0) {}

  /// True if it must be run beside the plan's own solutions.
  [[nodiscard]] bool joins(const Task& task) const {
    return is_extra_ && is_usable_ &&
           task.input_bytes() + task.output_bytes() <= most_baseline_bytes;
  }

  /// Takes its outcome away, unless it is one of those solutions.
  void see(const Task& task, std::map<const Solution*, Outcome>& outcomes) {
    const auto own = outcomes.find(baseline_);
    if (own == outcomes.end()) return;
    require_right_baseline(task, own->second);
    const std::optional<Failure>& failure = own->second.failure;
    is_usable_ = !failure || !(failure->at_load || is_fault(failure->verdict));
    if (is_extra_) outcomes.erase(own);
  }

 private:
  const Solution* baseline_;
  bool is_extra_;
  bool is_usable_ = true;
};

}  // namespace

std::map<const Solution*, Outcome> check_case(const Task& task, const Solutions& solutions,
                                              WorkerPool& pool) {
  std::map<const Solution*, Outcome> outcomes;
  if (solutions.empty()) return outcomes;
  Words fills = task.planted_fills();
  fills.insert(fills.begin(), "");
  try {
    const Backend& backend = backend_for(*task.problem, solutions[0]->device);
    backend.require_room(task.needed_bytes());
    const int calls = task.needed_bytes() <= small_case_bytes ? small_case_calls : 1;
    const std::unique_ptr<Executor> executor = backend.open({task, calls, Alignment::tight}, pool);
    Solutions running = solutions;
    for (auto fill = fills.begin(); fill != fills.end() && !running.empty(); ++fill) {
      executor->load(
          {.label = check_label(*fill), .calls = calls, .fill = *fill, .may_be_kept = true});
      for (const Solution* solution : running)
        check_fill(*executor, calls, *fill, *solution, pool.settings(), outcomes[solution]);
      std::erase_if(running, [&](const Solution* solution) {
        return outcomes[solution].failure.has_value();
      });
    }
  } catch (const Failure& common) {
    for (const Solution* solution : solutions)
      outcomes[solution].failure = outcomes[solution].failure.value_or(common);
  }
  return outcomes;
}

void check(const CheckPlan& plan, WorkerPool& pool, Results& results) {
  pool.load_ahead(true);
  const std::vector<Solutions> turns = turns_of(plan.cases.solutions);
  BaselineTest baseline(plan);
  for (const Solutions& turn : turns) {
    for (const Task& task : plan.cases.tasks) {
      throw_if_interrupted();
      if (plan.on_case) plan.on_case(task);
      std::map<const Solution*, Outcome> outcomes;
      Solutions entered;
      if (&turn == turns.data() && baseline.joins(task) &&
          !obstacle_to(task, *plan.baseline, plan, results))
        entered.push_back(plan.baseline);
      for (const Solution* solution : turn) {
        const std::optional<Failure> obstacle = obstacle_to(task, *solution, plan, results);
        if (obstacle) outcomes[solution].failure = obstacle;
        if (!obstacle) entered.push_back(solution);
      }
      pool.start_together(*task.problem, entered, 0, 0);
      outcomes.merge(check_case(task, entered, pool));
      baseline.see(task, outcomes);
      for (auto& [solution, outcome] : outcomes) {
        excuse_scaled_failure(task, *solution, pool, outcome);
        results.record({task, *solution, pool.settings()}, outcome);
      }
    }
  }
  pool.load_ahead(false);
}

}  // namespace kj
