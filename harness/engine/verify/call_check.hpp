// The check of one call's outputs, by the method of its problem.
#pragma once

#include <optional>

#include "engine/verify/answers.hpp"
#include "model/tensors/inputs.hpp"

namespace kj {

class CallCheck {
 public:
  struct Plan {
    std::int64_t spots = every_element;  ///< See Answers, for this and the next.
    Noise where{0};
    Effort effort = Effort::thorough;
  };

  /// Asks the reference, unless the problem has `verify`. All must outlive this object, and `maker`
  /// must keep to the fill that made `inputs`.
  CallCheck(const Task& task, const InputMaker& maker, Tensors inputs, const Plan& plan);

  [[nodiscard]] bool is_whole() const { return !answers_ || answers_->is_whole(); }
  /// As Answers::compare, but with no ratio to bounds that are only rough.
  [[nodiscard]] std::optional<double> compare(const Buffers& outputs, int slot) const;

 private:
  const Task* task_;
  const InputMaker* maker_;
  Tensors inputs_;
  std::optional<Answers> answers_;
  bool is_rough_ = false;
};

/// Throws a Failure, `wrong_answer`, if one of some floating elements still holds the poison.
void require_written(const Task& task, const Buffers& outputs, int slot,
                     const CallCheck::Plan& plan);

}  // namespace kj
