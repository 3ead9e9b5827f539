#include "model/tensors/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/hash.hpp"
#include "model/tensors/elements.hpp"
#include "model/types/verifier.hpp"

namespace kj {

InputMaker::InputMaker(const Task& task, std::uint64_t seed) : task_(task), seed_(seed) {
  use_fill("");
}

void InputMaker::use_fill(const std::string& fill) {
  current_ = &variants_.try_emplace(fill, Variant{task_.item}).first->second;
  for (Input& input : current_->item.inputs) {
    if (!fill.empty()) input.fill = fill;
  }
}

// They are made once, by the case's own fills. From then on they count as given.
void InputMaker::fix_weights(const Buffers& inputs) {
  const std::vector<int>& numbers = task_.problem->weights;
  if (numbers.empty()) return;
  if (weights_.empty()) {
    Variant* const wanted = std::exchange(current_, &variants_.at(""));
    generate(inputs, 1, "weights");
    current_ = wanted;
    for (const int i : numbers) {
      if (i < std::ssize(item().inputs)) weights_[i] = values_of(inputs.tensors(0)[i]);
    }
  }
  for (const auto& [i, values] : weights_) current_->item.inputs[i].values = values;
}

void InputMaker::fill(const Buffers& inputs, int calls, const std::string& label) {
  fix_weights(inputs);
  generate(inputs, calls, label);
}

void InputMaker::generate(const Buffers& inputs, int calls, const std::string& label) {
  Generator& generator = current_->generator;
  if (!generator && !std::ranges::all_of(item().inputs, &Input::is_given))
    generator = task_.problem->generator(item(), secret("fixed"));
  const Noise content = secret("content " + label);
  for (int slot = 0; slot < calls; ++slot) {
    const Tensors tensors = inputs.tensors(slot);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      try {
        if (item().inputs[i].is_given()) write_values(tensors[i], *item().inputs[i].values);
      } catch (const InvalidCase& error) {
        throw InvalidCase(fmt::format("input {}: {}", i, error.what()));
      }
    }
    if (generator) generator(content.stream(slot), tensors);
  }
}

std::int64_t InputMaker::random_seed() const {
  const std::shared_ptr<Verifier>& verifier = task_.problem->verifier;
  return verifier && verifier->draws_random_numbers() ? 1 + secret("random seed").below(0, 1 << 30)
                                                      : 0;
}

Noise InputMaker::secret(const std::string& label) const {
  return derive_noise(seed_, task_.hash + " " + label);
}

}  // namespace kj
