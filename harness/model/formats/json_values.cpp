#include "model/formats/json_values.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "model/formats/npy.hpp"
#include "model/formats/safetensors.hpp"
#include "model/tensors/elements.hpp"

namespace kj {
namespace {

using Json = nlohmann::json;

InvalidCase wrong_kind(const Json& value, const std::string& what, std::string_view wanted) {
  const std::string text = value.dump();
  return InvalidCase(fmt::format("{} must be {}, not {}{}", what, wanted, text.substr(0, 40),
                                 text.size() > 40 ? "..." : ""));
}

double parse_real(const Json& value, const std::string& what) {
  if (value.is_number()) return value.get<double>();
  const std::string word = value.is_string() ? lower_case(trim(value.get<std::string>())) : "";
  if (word == "nan" || word == "-nan") return std::numeric_limits<double>::quiet_NaN();
  if (contains({"inf", "+inf", "infinity", "+infinity"}, word)) return HUGE_VAL;
  if (word == "-inf" || word == "-infinity") return -HUGE_VAL;
  throw wrong_kind(value, what, R"(a number, "nan", "inf" or "-inf")");
}

bool parse_flag(const Json& value, const std::string& what) {
  if (value.is_boolean()) return value.get<bool>();
  if (value == 0 || value == 1) return value == 1;
  throw wrong_kind(value, what, "true or false");
}

DType parse_dtype(const Json& value) { return dtype_called(parse_text(value, "dtype")); }

// Lists nested as tolist() writes them must follow the shape.
void flatten(const Json& values, Dims shape, std::vector<const Json*>& flat) {
  if (shape.empty()) {
    flat.push_back(&values);
    return;
  }
  if (!values.is_array() || std::ssize(values) != shape[0]) {
    throw InvalidCase("the nested lists in values do not follow the shape");
  }
  for (const Json& inner : values) flatten(inner, shape.subspan(1), flat);
}

std::vector<const Json*> list_values(const Json& values, const TensorSpec& spec) {
  std::size_t depth = 0;
  for (const Json* at = &values; at != nullptr && at->is_array(); ++depth)
    at = at->empty() ? nullptr : &at->front();
  const std::size_t flat_depth = is_complex(spec.dtype) && spec.count() > 0 ? 2 : 1;
  std::vector<const Json*> flat;
  if (depth == 0 || depth > flat_depth) {
    flatten(values, spec.shape, flat);
  } else {
    for (const Json& value : values) flat.push_back(&value);
  }
  if (std::ssize(flat) != spec.count()) {
    throw InvalidCase(fmt::format("shape {} needs {}, but there are {}", to_string(spec.shape),
                                  counted(spec.count(), "value"), flat.size()));
  }
  return flat;
}

std::complex<double> parse_element(const Json& value, DType dtype, const std::string& what) {
  if (!is_complex(dtype)) return parse_real(value, what);
  if (!value.is_array() || value.size() != 2) throw wrong_kind(value, what, "a pair [re, im]");
  return {parse_real(value[0], what), parse_real(value[1], what)};
}

template <class T>
T parse_element(const Json& value, const std::string& what) {
  if constexpr (std::is_same_v<T, bool>) {
    return parse_flag(value, what);
  } else if constexpr (std::is_integral_v<T>) {
    const std::int64_t number = parse_integer(value, what);
    if (!std::in_range<T>(number)) {
      throw InvalidCase(fmt::format("{} is {}, which is out of range for {}", what, number,
                                    to_string(dtype_of<T>)));
    }
    return static_cast<T>(number);
  } else if constexpr (is_complex(dtype_of<T>)) {
    return static_cast<T>(parse_element(value, dtype_of<T>, what));
  } else {
    return static_cast<T>(parse_real(value, what));
  }
}

Values parse_values(const Json& values, const TensorSpec& spec) {
  const std::vector<const Json*> flat = list_values(values, spec);
  auto bytes = std::make_shared<std::vector<std::byte>>(flat.size() * element_bytes(spec.dtype));
  dispatch(storable_types, spec.dtype, [&]<class T>() {
    for (std::size_t i = 0; i < flat.size(); ++i) {
      const T element = parse_element<T>(*flat[i], "value " + std::to_string(i));
      std::memcpy(bytes->data() + i * sizeof(T), &element, sizeof(T));
    }
  });
  return bytes;
}

Input parse_stored(const Json& object, const fs::path& folder) {
  if (member(object, "values") != nullptr)
    throw InvalidCase(R"(give "file" or "values", not both)");
  const fs::path file = folder / parse_text(object["file"], "file");
  const Json* name = member(object, "tensor");
  Input input =
      name != nullptr || lower_case(file.extension().string()) == ".safetensors"
          ? read_safetensor(
                file, name != nullptr ? std::optional(parse_text(*name, "tensor")) : std::nullopt)
          : read_npy(file);
  const Json* dtype = member(object, "dtype");
  const Json* shape = member(object, "shape");
  if ((dtype != nullptr && parse_dtype(*dtype) != input.spec.dtype) ||
      (shape != nullptr && parse_list(*shape, "shape") != input.spec.shape)) {
    throw InvalidCase(
        fmt::format("the file holds {} {}, which is not the dtype and shape given beside it",
                    to_string(input.spec.dtype), to_string(input.spec.shape)));
  }
  return input;
}

Input parse_inline(const Json& object) {
  if (member(object, "tensor") != nullptr) throw InvalidCase(R"("tensor" needs a "file")");
  for (const char* key : {"dtype", "shape"}) {
    if (member(object, key) == nullptr) throw InvalidCase(fmt::format("\"{}\" is missing", key));
  }
  const DType dtype = parse_dtype(object["dtype"]);
  const Shape shape = parse_list(object["shape"], "shape");
  validate_spec({dtype, shape, Shape(shape.size(), 0)});
  Input input{contiguous(dtype, shape)};
  if (const Json* values = member(object, "values"))
    input.values = parse_values(*values, input.spec);
  return input;
}

}  // namespace

std::int64_t parse_integer(const Json& value, const std::string& what) {
  if (value.is_number_unsigned() ? std::in_range<std::int64_t>(value.get<std::uint64_t>())
                                 : value.is_number_integer()) {
    return value.get<std::int64_t>();
  }
  if (!value.is_number() || value.get<double>() != std::floor(value.get<double>()))
    throw wrong_kind(value, what, "an integer");
  // Past 2^53, a number written as 1e18 may already have lost digits.
  if (std::abs(value.get<double>()) >= 0x1p53)
    throw wrong_kind(value, what, "an integer that fits 64 bits, written in full");
  return static_cast<std::int64_t>(value.get<double>());
}

Shape parse_list(const Json& value, const std::string& what) {
  if (!value.is_array()) throw wrong_kind(value, what, "a list of integers");
  Shape list;
  for (const Json& item : value) list.push_back(parse_integer(item, "each item of " + what));
  return list;
}

DType dtype_called(const std::string& written) {
  std::string name = lower_case(trim(written));
  for (const std::string_view module : {"torch.", "numpy.", "np."}) {
    if (name.starts_with(module)) name.erase(0, module.size());
  }
  static const std::map<std::string, std::string> aliases{
      {"half", "float16"},     {"fp16", "float16"},      {"bf16", "bfloat16"}, {"fp32", "float32"},
      {"double", "float64"},   {"fp64", "float64"},      {"short", "int16"},   {"long", "int64"},
      {"cfloat", "complex64"}, {"cdouble", "complex128"}};
  if (aliases.contains(name)) name = aliases.at(name);
  Words known;
  for (const DTypeInfo& dtype : storable_dtypes) {
    if (name == dtype.name) return dtype.dtype;
    known.emplace_back(dtype.name);
  }
  if (name == "float" || name == "int") {
    throw InvalidCase(
        fmt::format("dtype '{0}' means 32 bits to PyTorch and 64 to NumPy (write {1}32 or {1}64)",
                    written, name));
  }
  throw InvalidCase(unknown_name("dtype", name, known));
}

Words parse_words(const Json& object, const char* key) {
  Words words;
  const Json* value = member(object, key);
  if (value == nullptr) return words;
  for (const Json& item : value->is_array() ? *value : Json::array({*value}))
    words.push_back(parse_text(item, fmt::format("each of \"{}\"", key)));
  return words;
}

std::string parse_text(const Json& value, const std::string& what) {
  if (!value.is_string()) throw wrong_kind(value, what, "a string");
  std::string text = value.get<std::string>();
  if (text.find('\0') != std::string::npos) throw wrong_kind(value, what, "a string without NUL");
  return text;
}

AttrValue parse_attr(const Json& value, const AttrSpec& spec) {
  const std::string what = "attr " + spec.name;
  switch (spec.kind) {
    case AttrKind::flag: return parse_flag(value, what);
    case AttrKind::integer: return parse_integer(value, what);
    case AttrKind::list: return parse_list(value, what);
    case AttrKind::real: return parse_real(value, what);
    default: return parse_text(value, what);
  }
}

void require_keys(const Json& object, const Words& known, const std::string& what) {
  if (!object.is_object()) throw wrong_kind(object, "each set of " + what + "s", "a JSON object");
  for (const auto& entry : object.items()) {
    if (!contains(known, entry.key())) throw InvalidCase(unknown_name(what, entry.key(), known));
  }
}

const Json* member(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

Input parse_input(const Json& object, const fs::path& folder) {
  if (!object.is_object())
    throw wrong_kind(object, "a tensor", R"(an object with "dtype" and "shape")");
  require_keys(object, {"dtype", "shape", "strides", "values", "file", "tensor", "fill", "offset"},
               "key");
  Input input =
      member(object, "file") != nullptr ? parse_stored(object, folder) : parse_inline(object);
  if (const Json* strides = member(object, "strides"))
    input.spec.strides = parse_list(*strides, "strides");
  if (const Json* offset = member(object, "offset"))
    input.spec.offset = parse_integer(*offset, "offset");
  if (const Json* fill = member(object, "fill")) {
    if (input.is_given())
      throw InvalidCase(
          R"("fill" names a generator, so it cannot stand beside "values" or "file")");
    input.fill = parse_text(*fill, "fill");
  }
  validate_spec(input.spec);
  return input;
}

ExpectedTensor parse_expected(const Json& object, const fs::path& folder) {
  const Input input = parse_input(object, folder);
  if (!input.is_given()) throw InvalidCase(R"(it needs "values" or "file")");
  const DType dtype = input.spec.dtype;
  ExpectedTensor tensor{input.spec, member(object, "strides") != nullptr, input.values, {}};
  if (!is_floating(dtype) && !is_complex(dtype)) return tensor;
  if (const Json* values = member(object, "values")) {
    for (const Json* value : list_values(*values, input.spec))
      tensor.precise.push_back(parse_element(*value, dtype, "a value"));
  } else {
    for (std::int64_t i = 0; i < input.spec.count(); ++i) {
      tensor.precise.push_back(read_number(dtype, input.values->data() + i * element_bytes(dtype)));
    }
  }
  return tensor;
}

std::string json_text(const nlohmann::ordered_json& root) {
  return root.dump(1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace kj
