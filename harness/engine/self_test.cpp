#include "engine/self_test.hpp"

#include <fmt/format.h>

#include <cstring>

#include "catalog/selection/scaling.hpp"
#include "engine/execution/backend.hpp"
#include "engine/verify/call_check.hpp"
#include "model/tensors/elements.hpp"

namespace kj {
namespace {

constexpr std::int64_t self_test_spots = 4096;
constexpr std::int64_t stand_in_bytes = 1 << 20;
// An output of one flag equals an impostor by chance in half of the calls.
constexpr std::size_t least_turns = 24;

// Outputs that a solution could give without doing the work.
enum class Impostor : std::uint8_t { zeros, input, other_answer };

constexpr auto names_of(Impostor) {
  return std::array{"an output of zeros", "a copy of an input", "the answer to other inputs"};
}

// Slot 0 is the call that is judged.
class ReferenceTest {
 public:
  ReferenceTest(const Task& task, std::uint64_t seed)
      : task_(task),
        maker_(task, seed),
        inputs_(TensorRole::input, task.input_specs(), 2, Alignment::aligned),
        outputs_(TensorRole::output, task.outputs, 2, Alignment::aligned) {
    outputs_.poison(2, Noise(0));
  }

  void run() {
    std::vector passing{Impostor::zeros, Impostor::input};
    if (has_varying_input()) passing.push_back(Impostor::other_answer);
    Words fills = task_.planted_fills();
    fills.insert(fills.begin(), {"", task_.timed_fill()});
    for (std::size_t turn = 0; turn < std::max(fills.size(), least_turns); ++turn) {
      load(fills[turn % fills.size()], turn);
      if (turn == 0 && !has_verify()) require_repeatable();
      std::erase_if(passing, [&](Impostor impostor) { return !is_taken_for_answer(impostor); });
      if (passing.empty()) return;
    }
    throw ProblemFault(
        *task_.problem,
        fmt::format("on case {}, {} passes with every fill ({})", task_.item.name,
                    names_of(Impostor{})[static_cast<std::size_t>(passing[0])], advice()));
  }

 private:
  [[nodiscard]] bool has_verify() const {
    return is_judged_by(*task_.problem, Verifier::Method::function);
  }

  [[nodiscard]] std::string advice() const {
    if (has_verify()) return "`verify` must return False for it";
    if (is_judged_by(*task_.problem, Verifier::Method::tolerances))
      return "tighten TOLERANCES, or remove them to have bounds derived";
    return "the answer must depend on the inputs, by more than its bound";
  }

  [[nodiscard]] bool has_varying_input() const {
    for (int i = 0; i < std::ssize(task_.item.inputs); ++i) {
      if (!task_.item.inputs[i].is_given() && std::ranges::count(task_.problem->weights, i) == 0)
        return true;
    }
    return false;
  }

  void load(const std::string& fill, std::size_t turn) {
    maker_.use_fill(fill);
    maker_.fill(inputs_, turn == 0 ? 2 : 1, fmt::format("self-test {}", turn));
    // A mean of many values is much the same on all inputs of one fill.
    other_answers_.emplace(turn == 0 ? answers_for(1) : *answers_);
    answers_.emplace(answers_for(0));
  }

  // On a large case the alternative is slow to get, and a small copy of the case stands in for it.
  [[nodiscard]] Answers answers_for(int slot) const {
    References references =
        references_for(task_, maker_.item(), inputs_.tensors(slot), Effort::quick);
    if (task_.needed_bytes() > stand_in_bytes) references.alternative = nullptr;
    return {task_.outputs,
            references,
            has_verify() ? every_element : self_test_spots,
            maker_.secret("self-test spots"),
            {}};
  }

  [[nodiscard]] std::optional<Failure> failure() const {
    try {
      std::ignore = has_verify()
                        ? CallCheck(task_, maker_, inputs_.tensors(0), {}).compare(outputs_, 0)
                        : answers_->compare(outputs_, 0);
      return std::nullopt;
    } catch (const Failure& failure) {
      return failure;
    }
  }

  void clear(int slot) const {
    for (const Tensor& output : outputs_.tensors(slot))
      std::fill_n(output.bytes(), output.count() * element_bytes(output.dtype), std::byte{0});
  }

  // True if slot 0 has the very bits of the answer, wherever it is checked.
  [[nodiscard]] bool is_the_answer_itself() const {
    for (std::size_t i = 0; i < task_.outputs.size(); ++i)
      std::copy_n(outputs_.tensors(0)[i].bytes(), task_.outputs[i].span_bytes(),
                  outputs_.tensors(1)[i].bytes());
    answers_->write_to(outputs_.tensors(1));
    for (std::size_t i = 0; i < task_.outputs.size(); ++i) {
      if (std::memcmp(outputs_.tensors(0)[i].data, outputs_.tensors(1)[i].data,
                      task_.outputs[i].span_bytes()) != 0)
        return false;
    }
    return true;
  }

  // A bound may be tighter than the dtype can meet, which is for the baseline to show.
  void require_repeatable() const {
    clear(0);
    answers_for(0).write_to(outputs_.tensors(0));
    if (const std::optional<Failure> found = failure(); found && !is_the_answer_itself())
      throw ProblemFault(
          *task_.problem,
          fmt::format("its reference is not repeatable: in a second run on case {}, {}",
                      task_.item.name, found->cause));
  }

  // False unless each output has an input of its dtype and shape.
  [[nodiscard]] bool copy_inputs() const {
    for (std::size_t i = 0; i < task_.outputs.size(); ++i) {
      const Tensor& output = outputs_.tensors(0)[i];
      const Tensors inputs = inputs_.tensors(0);
      const auto input =
          !task_.in_place.empty() && task_.in_place[i] >= 0
              ? inputs.begin() + task_.in_place[i]
              : std::ranges::find_if(inputs, [&](const Tensor& one) {
                  return one.dtype == output.dtype && std::ranges::equal(one.shape, output.shape);
                });
      if (input == inputs.end()) return false;
      write_values(output, *values_of(*input));
    }
    return true;
  }

  [[nodiscard]] bool is_taken_for_answer(Impostor impostor) const {
    clear(0);
    if (impostor == Impostor::other_answer) other_answers_->write_to(outputs_.tensors(0));
    // For a problem that copies, it is the answer.
    if (impostor == Impostor::input && (!copy_inputs() || is_the_answer_itself())) return false;
    return !failure();
  }

  const Task& task_;
  InputMaker maker_;
  Buffers inputs_, outputs_;
  std::optional<Answers> answers_, other_answers_;
};

// The chosen benchmarks, and a small copy of the problem's first unless one of them is small.
std::vector<Task> self_test_tasks(const ProblemPlan& plan) {
  const auto is_small = [](const Task& task) { return task.needed_bytes() <= stand_in_bytes; };
  std::vector<Task> tasks;
  std::ranges::copy_if(plan.tasks, std::back_inserter(tasks),
                       [](const Task& task) { return task.kind == CaseKind::benchmark; });
  if (as_suite(*plan.problem) != nullptr) {
    std::ranges::sort(tasks, {}, &Task::needed_bytes);
    tasks.resize(std::min<std::size_t>(tasks.size(), 1));
    return tasks;
  }
  const std::vector<Case> benchmarks = plan.problem->benchmarks();
  if (benchmarks.empty() || std::ranges::any_of(tasks, is_small)) return tasks;
  Task first = make_task(*plan.problem, benchmarks[0]);
  first.kind = CaseKind::benchmark;
  if (!plan.tasks.empty()) first.precision = plan.tasks[0].precision;
  if (Task small = scaled_down(first, is_small); tasks.empty() || small.hash != first.hash)
    tasks.push_back(std::move(small));
  return tasks;
}

}  // namespace

void test_reference(const ProblemPlan& plan, std::uint64_t seed) {
  const Problem& problem = *plan.problem;
  if (const auto flaw = problem.verifier ? problem.verifier->flaw() : std::nullopt)
    throw ProblemFault(problem, *flaw);
  if (problem.distribution) return;
  for (const Task& task : self_test_tasks(plan)) {
    try {
      require_memory(2 * task.needed_bytes());
      if (task.output_bytes() > 0) ReferenceTest(task, seed).run();
    } catch (const Failure&) {
      continue;  // The machine cannot hold the case.
    }
  }
}

void require_right_baseline(const Task& task, const Outcome& outcome) {
  const std::optional<Failure>& failure = outcome.failure;
  // The oracle has loaded the same file, so what stops it here is the sandbox or the machine.
  if (failure && failure->at_load) return;
  if (!failure || (failure->verdict != Verdict::wrong_answer &&
                   failure->verdict != Verdict::crash && failure->verdict != Verdict::violation))
    return;
  std::string cause =
      fmt::format("its own baseline gets {} on case {}: {}", to_string(failure->verdict),
                  task.item.name, first_line(failure->cause));
  if (const std::optional<BadElement>& bad = failure->element) {
    cause += fmt::format("; element {} is {}, not {} within {:.3g}", to_string(bad->index),
                         bad->got, bad->expected, bad->bound);
    if (is_judged_by(*task.problem, Verifier::Method::tolerances))
      cause += ". Remove TOLERANCES to have bounds derived, or widen them";
  }
  throw ProblemFault(*task.problem, cause + " (--solution baseline shows every failure)");
}

}  // namespace kj
