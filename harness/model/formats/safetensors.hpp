// The safetensors format: a length, a JSON header, then row-major data. Unlike .npy it has
// bfloat16.
#pragma once

#include <optional>

#include "base/system/files.hpp"
#include "kjudge/case.hpp"

namespace kj {

/// Without a `name`, the file must hold one tensor. Strides come from the metadata "NAME.strides",
/// if it is there. Throws InvalidCase.
Input read_safetensor(const fs::path& path, const std::optional<std::string>& name);

/// A whole file with one tensor, whose `values` are in row-major order.
std::string safetensors_file(const std::string& name, const TensorSpec& spec,
                             std::string_view values);

}  // namespace kj
