// Makes the inputs of a case: its given values, and the rest from the problem's generator.
#pragma once

#include <cstdint>
#include <map>

#include "model/tensors/buffers.hpp"
#include "model/types/task.hpp"

namespace kj {

class InputMaker {
 public:
  /// The task must outlive it.
  InputMaker(const Task& task, std::uint64_t seed);
  InputMaker(const InputMaker&) = delete;
  InputMaker& operator=(const InputMaker&) = delete;

  /// From now on `fill` replaces that of every input but the weights. If it is empty, each has its
  /// own again.
  void use_fill(const std::string& fill);
  /// The case, with the fill in use.
  [[nodiscard]] const Case& item() const { return current_->item; }

  /// Fills the first `calls` slots, each with other content. `label` names the content: the same
  /// seed, case and label give the same values. Throws InvalidCase for inconsistent given values.
  void fill(const Buffers& inputs, int calls, const std::string& label);

  /// What the solution and the reference seed their random numbers with. 0 if they draw none.
  [[nodiscard]] std::int64_t random_seed() const;

  /// Noise for the judge's own use on this case, which the inputs tell nothing about.
  [[nodiscard]] Noise secret(const std::string& label) const;

 private:
  struct Variant {
    Case item;
    Generator generator{};
  };

  void fix_weights(const Buffers& inputs);
  void generate(const Buffers& inputs, int calls, const std::string& label);

  const Task& task_;
  std::uint64_t seed_;
  std::map<std::string, Variant> variants_;
  Variant* current_ = nullptr;
  std::map<int, Values> weights_;
};

}  // namespace kj
