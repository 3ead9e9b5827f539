// --precision: bounds for a kernel that means to round its operands to fewer bits than they have.
#pragma once

#include <functional>
#include <span>

#include "base/system/text.hpp"
#include "kjudge/distribution.hpp"
#include "model/types/task.hpp"

namespace kj {

inline Words precision_names() { return {"tf32", "bf16", "fp16"}; }

/// An element is right if it meets either.
struct References {
  Reference plain;
  Reference rounded{};  ///< On the rounded operands. Empty without a precision.
};

/// Changes the values of an input in place.
using Disturbance = std::function<void(const Tensor&)>;

/// Adds to each bound of `plain` what rounding the operands to the task's precision can do, which
/// it finds by asking `reference_after` for the reference on disturbed copies of them. What is
/// exact stays exact. `regions` has for each output the part that will be asked for.
References under_precision(Reference plain, const Task& task, std::span<const Box> regions,
                           const std::function<Reference(const Disturbance&)>& reference_after);

/// The same, for whole inputs in this process. They and `item` must outlive the result.
References references_for(const Task& task, const Case& item, Tensors inputs);

}  // namespace kj
