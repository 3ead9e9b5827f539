#include "model/formats/npy.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/system/errors.hpp"
#include "base/system/machine.hpp"
#include "base/system/text.hpp"
#include "model/types/task.hpp"

namespace kj {
namespace {

static_assert(std::endian::native == std::endian::little);

// The header is a Python dict, of which `pattern` takes the wanted part of one value.
std::string value_of(const std::string& header, const std::string& key, const char* pattern) {
  std::string value;
  if (!RE2::PartialMatch(
          header, RE2(fmt::format(R"(['"]{}['"]\s*:\s*{})", key, pattern), RE2::Latin1), &value))
    throw InvalidCase(fmt::format("its header lacks '{}'", key));
  return value;
}

std::string npy_code(const DTypeInfo& dtype) {
  return fmt::format("{}{}", "iuf??cb"[dtype.dlpack_code], dtype.bits / 8);
}

DType dtype_named(std::string_view code) {
  for (const DTypeInfo& known : storable_dtypes) {
    if (is_in_numpy(known.dtype) && code == npy_code(known)) return known.dtype;
  }
  if (code == "u8") throw InvalidCase("its dtype uint64 is not supported (save it as int64)");
  throw InvalidCase(fmt::format("its dtype '{}' is not supported (save a plain array of numbers)",
                                code.substr(0, 40)));
}

Shape parse_shape(std::string text) {
  std::erase(text, 'L');  // Python 2 wrote it after each size.
  if (!text.starts_with('(') || !text.ends_with(')'))
    throw InvalidCase("its header has no valid shape");
  Shape shape;
  for (const std::string& word : split(text.substr(1, text.size() - 2), ',')) {
    if (const std::optional<std::int64_t> size = parse_number(word)) {
      shape.push_back(*size);
    } else if (!trim(word).empty()) {
      throw InvalidCase("its header has no valid shape");
    }
  }
  return shape;
}

// Returns the header, and leaves `content` at the data.
std::string_view take_header(std::string_view& content) {
  if (!content.starts_with("\x93NUMPY") || content.size() < 12) {
    throw InvalidCase(
        content.starts_with("PK")
            ? "it is a zip archive such as .npz or .pt, not a .npy file (write it with numpy.save)"
            : "it is not a .npy file (write it with numpy.save)");
  }
  const int version = static_cast<unsigned char>(content[6]);
  if (version < 1 || version > 3)
    throw InvalidCase(fmt::format(".npy version {} is not supported (use 1 to 3)", version));
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  std::memcpy(&length, content.data() + 8, start - 8);
  if (start + length > content.size()) throw InvalidCase("it is truncated inside its header");
  const std::string_view header = content.substr(start, length);
  content.remove_prefix(start + length);
  return header;
}

Input parse_npy(std::string_view content) {
  const std::string header(take_header(content));
  const std::string descr = value_of(header, "descr", R"(['"]?([^'"]*))");
  if (descr.starts_with('[')) throw InvalidCase("structured dtypes are not supported");
  const bool swapped = descr.starts_with('>');
  const DType dtype = dtype_named(descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0));

  const Shape shape = parse_shape(value_of(header, "shape", R"re(([^)]*\)?))re"));
  validate_spec({dtype, shape, Shape(shape.size(), 0)});
  Shape order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  const bool fortran_order = value_of(header, "fortran_order", R"((\w*))") == "True";
  if (fortran_order) std::ranges::reverse(order);
  const TensorSpec spec = permuted(dtype, shape, order);
  if (std::ssize(content) != spec.span_bytes()) {
    throw InvalidCase(
        fmt::format("it is {}: {} {} needs {} bytes of data, and it has {}",
                    std::ssize(content) < spec.span_bytes() ? "truncated" : "too long",
                    to_string(dtype), to_string(shape), spec.span_bytes(), content.size()));
  }

  const auto* data = reinterpret_cast<const std::byte*>(content.data());
  auto values = std::make_shared<std::vector<std::byte>>(data, data + content.size());
  const std::int64_t size = element_bytes(dtype);
  for (std::int64_t i = 0; fortran_order && i < spec.count(); ++i) {
    std::memcpy(values->data() + i * size, data + offset_of_index(i, shape, spec.strides) * size,
                size);
  }
  const std::int64_t part = is_complex(dtype) ? size / 2 : size;
  for (auto at = values->begin(); swapped && at != values->end(); at += part)
    std::reverse(at, at + part);
  if (dtype == DType::boolean) {
    for (std::byte& value : *values) value = static_cast<std::byte>(value != std::byte{0});
  }
  return {.spec = spec, .values = std::move(values)};
}

}  // namespace

std::string npy_file(const TensorSpec& spec, std::string_view values) {
  std::string sizes;
  for (const std::int64_t size : spec.shape) sizes += fmt::format("{}, ", size);
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({})}}",
                                   npy_code(info(spec.dtype)), sizes);
  // The data starts at a multiple of 64 bytes, after 10 that come before the header.
  header.resize((header.size() + 10) / 64 * 64 + 53, ' ');
  header += '\n';
  const std::array<char, 4> version_and_length{1, 0, static_cast<char>(header.size()),
                                               static_cast<char>(header.size() >> 8)};
  return std::string("\x93NUMPY")
      .append(version_and_length.data(), 4)
      .append(header)
      .append(values);
}

Input read_npy(const fs::path& path) {
  try {
    // The file, the values made from it and the tensor made from those are in memory together.
    return parse_npy(read_file(path, available_memory_bytes() / 3));
  } catch (const InvalidCase& error) {
    throw InvalidCase(fmt::format("{}: {}", path.string(), error.what()));
  } catch (const UsageError& error) {
    throw InvalidCase(error.what());
  }
}

}  // namespace kj
