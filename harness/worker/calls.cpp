#include "worker/calls.hpp"

#include <cstring>

namespace kj {
namespace {

// The result points into `value`, where a flag becomes an integer.
kj_attr to_abi(const std::string& name, AttrValue& value) {
  if (const bool* flag = std::get_if<bool>(&value)) value = std::int64_t{*flag ? 1 : 0};
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    return {name.c_str(), KJ_ATTR_INTS, integer, 1, 0, nullptr};
  if (const auto* list = std::get_if<Shape>(&value))
    return {name.c_str(), KJ_ATTR_INTS, list->data(), std::ssize(*list), 0, nullptr};
  if (const auto* real = std::get_if<double>(&value))
    return {name.c_str(), KJ_ATTR_REAL, nullptr, 0, *real, nullptr};
  return {name.c_str(), KJ_ATTR_TEXT, nullptr, 0, 0, std::get<std::string>(value).c_str()};
}

DLTensor to_abi(TensorSpec& spec, std::byte* data) {
  // A 0-d tensor gets pointers that are not null too.
  spec.shape.reserve(1);
  spec.strides.reserve(1);
  return {data,
          {kDLCPU, 0},
          static_cast<int>(spec.rank()),
          to_dlpack(spec.dtype),
          spec.shape.data(),
          spec.strides.data(),
          0};
}

}  // namespace

Calls::Calls(Setup setup, std::byte* input_base, std::byte* output_base)
    : setup_(std::move(setup)), is_weight_(setup_.inputs.size() + 1) {
  for (const int input : setup_.rules.weights) {
    if (input < std::ssize(setup_.inputs)) is_weight_[input] = 1;
  }
  for (auto& [name, value] : setup_.attrs) attrs_.push_back(to_abi(name, value));
  tensors_.reserve(setup_.slots * (setup_.inputs.size() + setup_.outputs.size()));
  for (int slot = 0; slot < setup_.slots; ++slot) {
    const DLTensor* first = tensors_.data() + tensors_.size();
    for (TensorPlace& input : setup_.inputs)
      tensors_.push_back(to_abi(input.spec, input_base + input.slots[slot]));
    for (TensorPlace& output : setup_.outputs)
      tensors_.push_back(to_abi(output.spec, output_base + output.slots[slot]));
    calls_.push_back({.abi_version = KJ_ABI_VERSION,
                      .threads = setup_.threads,
                      .input_count = static_cast<int>(setup_.inputs.size()),
                      .output_count = static_cast<int>(setup_.outputs.size()),
                      .attr_count = static_cast<int>(attrs_.size()),
                      .rank = 0,
                      .ranks = 1,
                      .mpi_comm = -1,
                      .inputs = first,
                      .outputs = first + setup_.inputs.size(),
                      .attrs = attrs_.data(),
                      .cuda_stream = nullptr,
                      .state = nullptr,
                      .message = message_.data(),
                      .message_size = std::ssize(message_),
                      .is_weight = is_weight_.data(),
                      .random_seed = setup_.rules.random_seed});
  }
}

void Calls::alias_in_place() {
  const std::vector<int>& in_place = setup_.rules.in_place;
  for (const kj_call& call : calls_) {
    for (std::size_t output = 0; output < in_place.size(); ++output) {
      if (in_place[output] >= 0)
        tensors_[call.inputs - tensors_.data() + in_place[output]] = call.outputs[output];
    }
  }
}

std::string Calls::message() const {
  return {message_.data(), strnlen(message_.data(), message_.size())};
}

}  // namespace kj
