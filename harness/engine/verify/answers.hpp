// The reference's answers for one call, worked out once and held against every solution's outputs.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "engine/verify/diagnosis.hpp"
#include "engine/verify/precision.hpp"
#include "kjudge/distribution.hpp"
#include "model/tensors/buffers.hpp"
#include "model/types/task.hpp"

namespace kj {

inline constexpr std::int64_t every_element = std::numeric_limits<std::int64_t>::max();

/// How many elements of each output to check in each of a timed round's `calls` calls.
std::int64_t affordable_spots(const Task& task, int calls, double share = 1);

class Answers {
 public:
  /// An output with more than `spots` elements is checked at its first, its last and others drawn
  /// from `where`. `outputs` and `expect`, which may be empty, must outlive this object. `regions`,
  /// if given, has for each output the part that the checks keep to.
  Answers(std::span<const TensorSpec> outputs, References references, std::int64_t spots,
          Noise where, std::span<const ExpectedTensor> expect, std::span<const Box> regions = {});

  [[nodiscard]] bool is_whole() const;

  /// Returns the worst error / bound among inexact elements, if there are any. Throws a Failure,
  /// `wrong_answer`, whose cause `rounded` may help to explain.
  [[nodiscard]] std::optional<double> compare(const Buffers& outputs, int slot,
                                              const RoundedReference& rounded = {}) const;

  /// Writes the right values to the elements that are checked.
  void write_to(Tensors outputs) const;

 private:
  struct Chosen {
    std::vector<std::int64_t> offsets;  ///< In elements; empty for all of them, in memory order.
    std::vector<Expected> answers;      ///< Empty if they are too many to keep.
  };
  struct Tally;

  [[nodiscard]] Tally tally(int output, const Buffers& outputs, int slot) const;

  std::span<const TensorSpec> outputs_;
  Reference reference_, alternative_;
  std::span<const ExpectedTensor> expect_;
  std::vector<Chosen> chosen_;
};

}  // namespace kj
