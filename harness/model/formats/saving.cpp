#include "model/formats/saving.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "model/formats/npy.hpp"
#include "model/formats/safetensors.hpp"
#include "model/tensors/elements.hpp"

namespace kj {
namespace {

using Written = nlohmann::ordered_json;

Written written_real(double value, bool is_single = false) {
  if (!std::isfinite(value)) return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
  // The shortest digits that still round to the same float.
  return is_single ? std::strtod(fmt::format("{}", static_cast<float>(value)).c_str(), nullptr)
                   : value;
}

Written written_element(DType dtype, const std::byte* element) {
  const std::complex<double> number = read_number(dtype, element);
  const bool is_single = epsilon(dtype) > 0x1p-52;
  if (is_complex(dtype))
    return Written::array(
        {written_real(number.real(), is_single), written_real(number.imag(), is_single)});
  if (is_floating(dtype)) return written_real(number.real(), is_single);
  return std::stoll(element_text(dtype, element));
}

Written written_input(const Input& input) {
  const TensorSpec& spec = input.spec;
  Written tensor{{"dtype", to_string(spec.dtype)}, {"shape", spec.shape}};
  if (spec.strides != contiguous(spec.dtype, spec.shape).strides) tensor["strides"] = spec.strides;
  if (spec.offset != 0) tensor["offset"] = spec.offset;
  if (input.is_given()) {
    tensor["values"] = Written::array();
    for (std::int64_t i = 0; i < spec.count(); ++i)
      tensor["values"].push_back(
          written_element(spec.dtype, input.values->data() + i * element_bytes(spec.dtype)));
  } else if (!input.fill.empty()) {
    tensor["fill"] = input.fill;
  }
  return tensor;
}

}  // namespace

std::string case_text(const Problem& problem, const Case& item) {
  Written object{{"problem", problem.name}, {"name", item.name}, {"attrs", Written::object()}};
  for (const auto& [name, value] : item.attrs) {
    Written& attr = object["attrs"][name];
    std::visit([&](const auto& held) { attr = held; }, value);
    if (const double* real = std::get_if<double>(&value)) attr = written_real(*real);
  }
  if (item.ranks > 0) object["ranks"] = item.ranks;
  object["inputs"] = Written::array();
  for (const Input& input : item.inputs) object["inputs"].push_back(written_input(input));
  return object.dump(-1, ' ', false, Written::error_handler_t::replace) + "\n";
}

void save_tensors(const fs::path& stem, Tensors tensors) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = tensors[i];
    const TensorSpec spec{tensor.dtype,
                          {tensor.shape.begin(), tensor.shape.end()},
                          {tensor.strides.begin(), tensor.strides.end()}};
    const Values values = values_of(tensor);
    const std::string_view bytes(reinterpret_cast<const char*>(values->data()), values->size());
    const bool is_npy = is_in_numpy(tensor.dtype);
    const fs::path path = fmt::format("{}{}.{}", stem.string(), i, is_npy ? "npy" : "safetensors");
    prepare_to_write(path);
    write_file(path, is_npy ? npy_file(spec, bytes) : safetensors_file("tensor", spec, bytes));
  }
}

fs::path saved_stem(const fs::path& folder, const Task& task, const std::string& solution) {
  return folder / task.problem->name / file_name_for(solution) / file_name_for(task.item.name);
}

}  // namespace kj
