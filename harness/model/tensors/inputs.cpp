#include "model/tensors/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/hash.hpp"
#include "model/tensors/elements.hpp"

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

void InputMaker::fill(const Buffers& inputs, int calls, const std::string& label) {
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

Noise InputMaker::secret(const std::string& label) const {
  return derive_noise(seed_, task_.hash + " " + label);
}

}  // namespace kj
