// One rank's slices of one case: it makes the inputs, and holds the outputs to the reference.
#pragma once

#include <optional>

#include "engine/backends/ranks/messages.hpp"
#include "engine/verify/answers.hpp"
#include "kjudge/distribution.hpp"
#include "model/tensors/inputs.hpp"
#include "model/types/settings.hpp"

namespace kj::ranks {

class RankShard {
 public:
  /// Allocates nothing yet.
  RankShard(const Problem& problem, const order::Open& open, const Settings& settings, int rank);

  [[nodiscard]] const Task& task() const { return task_; }
  [[nodiscard]] const std::vector<TensorSpec>& output_specs() const { return outputs_; }
  /// As Task::needed_bytes, for this rank's share of one call.
  [[nodiscard]] std::int64_t needed_bytes() const;
  [[nodiscard]] Noise secret(const std::string& label) const { return maker_.secret(label); }

  const Buffers& allocate_inputs(int slots, Alignment alignment);
  /// The values are the slices of those that one process would make.
  void fill(const Content& content);
  /// Of the content last filled. Returns the worst error / bound, or throws a Failure that gives
  /// the element's global position.
  [[nodiscard]] std::optional<double> check(const Buffers& outputs, bool is_whole) const;

 private:
  [[nodiscard]] WindowReader reader_for(int slot) const;
  [[nodiscard]] Answers answers_for(int slot, std::int64_t spots) const;

  int rank_;
  Task task_;
  InputMaker maker_;
  Share share_;
  std::vector<TensorSpec> outputs_;
  std::vector<ExpectedTensor> expect_;
  std::optional<Buffers> inputs_;
  Content content_;
};

}  // namespace kj::ranks
