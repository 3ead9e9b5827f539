// --precision: bounds for a kernel that means to round its operands to fewer bits than they have.
#pragma once

#include <functional>
#include <span>

#include "base/system/text.hpp"
#include "kjudge/distribution.hpp"
#include "model/types/task.hpp"
#include "model/types/verifier.hpp"

namespace kj {

inline Words precision_names() { return {"tf32", "bf16", "fp16"}; }

/// Changes the values of an input in place.
using Disturbance = std::function<void(const Tensor&)>;

/// The alternative is the answer for the rounded operands. Adds to each bound of `plain` what
/// rounding the operands to the task's precision can do, which it finds by asking `reference_after`
/// for the reference on disturbed copies of them. What is exact stays exact. `regions` has for each
/// output the part that will be asked for.
References under_precision(Reference plain, const Task& task, std::span<const Box> regions,
                           const std::function<Reference(const Disturbance&)>& reference_after);

/// The same, for whole inputs in this process. They and `item` must outlive the result.
References references_for(const Task& task, const Case& item, Tensors inputs, Effort effort);

/// The reference on a copy of the inputs that is rounded to `precision`. Empty if no input is
/// finer.
Reference on_rounded_inputs(const Task& task, const Case& item, Tensors inputs,
                            const std::string& precision);

}  // namespace kj
