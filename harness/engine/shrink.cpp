#include "engine/shrink.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/system/clock.hpp"
#include "base/system/errors.hpp"
#include "base/system/interrupt.hpp"
#include "catalog/problems/case_file.hpp"
#include "catalog/selection/scope_filter.hpp"
#include "catalog/selection/simpler_cases.hpp"
#include "catalog/selection/validate.hpp"
#include "engine/check.hpp"
#include "model/formats/saving.hpp"
#include "model/tensors/elements.hpp"
#include "model/tensors/inputs.hpp"

namespace kj {
namespace {

constexpr int most_shrink_trials = 400;
constexpr std::int64_t most_written_elements = 1 << 12;
constexpr std::int64_t most_given_elements = 1 << 20;

std::int64_t elements_in(const Case& item) {
  std::int64_t count = 0;
  for (const Input& input : item.inputs) count += input.spec.count();
  return count;
}

class Shrinker {
 public:
  Shrinker(const Culprit& culprit, const Scope* scope, WorkerPool& pool)
      : culprit_(culprit), filter_(scope, *culprit.task.problem), pool_(pool) {}

  std::optional<Case> run() {
    if (!find_start()) return std::nullopt;
    descend();
    // Generated values change with the shape. Written ones can be cut down further.
    if (elements_in(*best_) <= most_written_elements && write_values_out()) descend();
    const bool has_values = std::ranges::any_of(best_->inputs, &Input::is_given);
    if (has_values && elements_in(*best_) > most_given_elements) return std::nullopt;
    // A file cannot hold all that memory can, such as the payload of a NaN.
    for (const Case& item : {*best_, generated_.value_or(*best_)}) {
      const Problem& problem = *culprit_.task.problem;
      Task reread = parse_case(nlohmann::json::parse(case_text(problem, item)), "", &problem);
      reread.precision = culprit_.task.precision;
      if (verdict_of(reread, culprit_.solution) == culprit_.verdict) return item;
    }
    return std::nullopt;
  }

 private:
  // The failure may have come from a fill that was planted in a timed case.
  bool find_start() {
    Case item = culprit_.task.item;
    item.name = shrunk_case_name;
    item.attrs = culprit_.task.stated_attrs;
    if (culprit_.task.problem->distribution) item.ranks = pool_.settings().ranks;
    if (adopt(item)) return true;
    for (const std::string& fill : culprit_.task.planted_fills()) {
      for (Input& input : item.inputs) input.fill = fill;
      if (adopt(item)) return true;
    }
    return false;
  }

  void descend() {
    for (bool has_moved = true; has_moved && !is_spent();) {
      has_moved = std::ranges::any_of(simpler_cases(*culprit_.task.problem, *best_),
                                      [&](const Case& item) { return !is_spent() && adopt(item); });
    }
  }

  bool write_values_out() {
    const Task task = make_task(*culprit_.task.problem, *best_);
    if (std::ranges::all_of(best_->inputs, &Input::is_given)) return false;
    generated_ = best_;
    const Buffers inputs(TensorRole::input, task.input_specs(), small_case_calls,
                         Alignment::aligned);
    InputMaker(task, pool_.settings().seed).fill(inputs, small_case_calls, check_label(""));
    for (int slot = 0; slot < small_case_calls; ++slot) {
      Case item = *generated_;
      for (std::size_t i = 0; i < item.inputs.size(); ++i)
        item.inputs[i] = {.spec = item.inputs[i].spec,
                          .values = values_of(inputs.tensors(slot)[i])};
      if (adopt(item)) return true;
    }
    return false;
  }

  bool adopt(const Case& item) {
    throw_if_interrupted();
    Task task;
    try {
      task = make_task(*culprit_.task.problem, item);
      if (!filter_.inside(item) || !tried_.insert(task.hash).second) return false;
      validate_case(task, pool_.settings().seed);
    } catch (const InvalidCase&) {
      return false;
    } catch (const UsageError&) {
      return false;
    }
    task.precision = culprit_.task.precision;
    if (verdict_of(task, culprit_.solution) != culprit_.verdict) return false;
    if (culprit_.baseline != nullptr && task.has_given_input() &&
        is_fault(verdict_of(task, *culprit_.baseline)))
      return false;
    best_ = item;
    return true;
  }

  Verdict verdict_of(const Task& task, const Solution& solution) {
    try {
      const std::optional<Failure> failure =
          check_case(task, {&solution}, pool_).at(&solution).failure;
      return failure ? failure->verdict : Verdict::pass;
    } catch (const UsageError&) {
      return Verdict::skipped;  // The reference refuses it, as it does an index past a cut table.
    }
  }

  [[nodiscard]] bool is_spent() const {
    return std::ssize(tried_) > most_shrink_trials || now_s() > deadline_s_;
  }

  const Culprit& culprit_;
  ScopeFilter filter_;
  WorkerPool& pool_;
  double deadline_s_ = now_s() + shrink_budget_s;
  std::set<std::string> tried_;
  std::optional<Case> best_, generated_;
};

}  // namespace

std::optional<Case> shrink(const Culprit& culprit, const Scope* scope, WorkerPool& pool) {
  return Shrinker(culprit, scope, pool).run();
}

}  // namespace kj
