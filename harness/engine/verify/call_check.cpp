#include "engine/verify/call_check.hpp"

#include <fmt/format.h>

#include <cstring>

#include "model/types/failure.hpp"

namespace kj {
namespace {

void explain_in_place(Failure& failure, int input, Tensors inputs, const Tensor& output) {
  if (input < 0) return;
  const bool is_unchanged = std::memcmp(inputs[input].data, output.data,
                                        output.count() * element_bytes(output.dtype)) == 0;
  failure.cause =
      is_unchanged ? fmt::format("input {} must be updated in place, but was left as it was", input)
                   : fmt::format("{} (it is input {}, updated in place)", failure.cause, input);
}

}  // namespace

CallCheck::CallCheck(const Task& task, const InputMaker& maker, Tensors inputs, const Plan& plan)
    : task_(&task), maker_(&maker), inputs_(inputs) {
  if (is_judged_by(*task.problem, Verifier::Method::function)) return;
  References references = references_for(task, maker.item(), inputs, plan.effort);
  is_rough_ = task.problem->verifier && plan.effort == Effort::quick && references.alternative;
  answers_.emplace(task.outputs, std::move(references), plan.spots, plan.where, task.expect);
}

std::optional<double> CallCheck::compare(const Buffers& outputs, int slot) const {
  if (answers_) {
    const auto rounded = [&](const std::string& precision) -> Reference {
      return precision == task_->precision
                 ? nullptr
                 : on_rounded_inputs(*task_, maker_->item(), inputs_, precision);
    };
    try {
      const std::optional<double> ratio = answers_->compare(outputs, slot, rounded);
      return is_rough_ ? std::nullopt : ratio;
    } catch (Failure& failure) {
      if (failure.element && !task_->in_place.empty())
        explain_in_place(failure, task_->in_place[failure.element->output], inputs_,
                         outputs.tensors(slot)[failure.element->output]);
      throw;
    }
  }
  require_written(*task_, outputs, slot, {});
  if (const auto objection = task_->problem->verifier->objection(
          maker_->item(), inputs_, outputs.tensors(slot), maker_->random_seed()))
    throw Failure{Verdict::wrong_answer, *objection};
  return std::nullopt;
}

void require_written(const Task& task, const Buffers& outputs, int slot,
                     const CallCheck::Plan& plan) {
  const Answers anything(task.outputs, {[](int, Dims) { return Expected::any(); }}, plan.spots,
                         plan.where, {});
  std::ignore = anything.compare(outputs, slot);
}

}  // namespace kj
