#include "model/formats/safetensors.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/system/errors.hpp"
#include "base/system/machine.hpp"
#include "model/formats/json_values.hpp"

namespace kj {
namespace {

// In the order of DType. The format has no complex128.
const Words safetensors_codes{"F16",     "BF16",        "F32",     "F64",         "U8",  "I8",
                              "I16",     "I32",         "I64",     "BOOL",        "C64", "",
                              "F8_E4M3", "F8_E4M3FNUZ", "F8_E5M2", "F8_E5M2FNUZ", "U16", "U32"};
constexpr std::uint64_t most_header_bytes = 100'000'000;

nlohmann::json read_safetensors_header(std::ifstream& file, std::uint64_t file_bytes) {
  std::uint64_t length = 0;
  file.read(reinterpret_cast<char*>(&length), sizeof length);
  if (!file || length > most_header_bytes || file.peek() != '{')
    throw InvalidCase("it is not a safetensors file (write it with safetensors.torch.save_file)");
  if (length > file_bytes - sizeof length) throw InvalidCase("it is truncated inside its header");
  std::string text(length, ' ');
  file.read(text.data(), std::ssize(text));
  const auto refuse_depth = [](int depth, auto&&...) {
    if (depth > limits::nesting) throw InvalidCase("its header is nested too deeply");
    return true;
  };
  nlohmann::json header = nlohmann::json::parse(text, refuse_depth, false);
  if (!header.is_object()) throw InvalidCase("its header is not valid JSON");
  return header;
}

std::string chosen_tensor(const nlohmann::json& header, const std::optional<std::string>& name) {
  Words names;
  for (const auto& entry : header.items()) {
    if (entry.key() != "__metadata__") names.push_back(entry.key());
  }
  if (name && !contains(names, *name)) throw InvalidCase(unknown_name("tensor", *name, names));
  if (name || names.size() == 1) return name.value_or(names[0]);
  const std::string count = counted(std::ssize(names), "tensor");
  names.resize(std::min<std::size_t>(names.size(), 8));
  throw InvalidCase(
      fmt::format("it holds {}, so name one with \"tensor\" ({})", count, join(names, ", ")));
}

Input parse_safetensor(std::ifstream& file, std::uint64_t file_bytes,
                       const std::optional<std::string>& wanted) {
  const nlohmann::json header = read_safetensors_header(file, file_bytes);
  const std::string name = chosen_tensor(header, wanted);
  const nlohmann::json& entry = header[name];
  const std::string code = parse_text(entry.at("dtype"), "dtype");
  const auto known = std::ranges::find(safetensors_codes, code);
  if (known == safetensors_codes.end() || code.empty())
    throw InvalidCase(fmt::format("its dtype '{}' is not supported", code));
  const auto dtype = static_cast<DType>(known - safetensors_codes.begin());
  const Shape shape = parse_list(entry.at("shape"), "shape");
  validate_spec({dtype, shape, Shape(shape.size(), 0)});
  TensorSpec spec = contiguous(dtype, shape);
  const Shape range = parse_list(entry.at("data_offsets"), "data_offsets");
  if (range.size() != 2 || range[0] < 0 || range[1] < range[0] ||
      range[1] - range[0] != spec.span_bytes())
    throw InvalidCase(fmt::format("data_offsets {} do not fit {} {}", to_string(range),
                                  to_string(dtype), to_string(shape)));
  if (static_cast<std::uint64_t>(range[1]) > file_bytes - file.tellg())
    throw InvalidCase("it is truncated");
  if (spec.span_bytes() > available_memory_bytes() / 3)
    throw InvalidCase("the tensor is too large for the memory that is available");

  auto values = std::make_shared<std::vector<std::byte>>(spec.span_bytes());
  file.seekg(range[0], std::ios::cur)
      .read(reinterpret_cast<char*>(values->data()), std::ssize(*values));
  if (!file) throw InvalidCase("cannot read its data");
  for (std::size_t i = 0; dtype == DType::boolean && i < values->size(); ++i)
    (*values)[i] = static_cast<std::byte>((*values)[i] != std::byte{0});
  if (const nlohmann::json* metadata = member(header, "__metadata__")) {
    if (const nlohmann::json* strides = member(*metadata, (name + ".strides").c_str()))
      spec.strides =
          parse_list(nlohmann::json::parse(parse_text(*strides, "metadata").substr(0, 400)),
                     name + ".strides");
  }
  return {.spec = spec, .values = std::move(values)};
}

}  // namespace

Input read_safetensor(const fs::path& path, const std::optional<std::string>& name) {
  try {
    std::error_code error;
    const std::uint64_t bytes = fs::file_size(path, error);
    std::ifstream file(path, std::ios::binary);
    if (error || !file)
      throw InvalidCase("cannot read it: " + (error ? error.message() : errno_text()));
    return parse_safetensor(file, bytes, name);
  } catch (const InvalidCase& error) {
    throw InvalidCase(fmt::format("{}: {}", path.string(), error.what()));
  } catch (const nlohmann::json::exception& error) {
    throw InvalidCase(fmt::format("{}: its header is malformed: {}", path.string(), error.what()));
  }
}

std::string safetensors_file(const std::string& name, const TensorSpec& spec,
                             std::string_view values) {
  std::string header = fmt::format(
      R"({{"__metadata__":{{"{0}.strides":"{1}"}},"{0}":{{"dtype":"{2}","shape":{3},"data_offsets":[0,{4}]}}}})",
      name, to_string(spec.strides), safetensors_codes.at(static_cast<std::size_t>(spec.dtype)),
      to_string(spec.shape), values.size());
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length)
      .append(header)
      .append(values);
}

}  // namespace kj
