// NumPy's .npy files, versions 1 to 3, in either order and either byte order.
#pragma once

#include "base/system/files.hpp"
#include "kjudge/case.hpp"

namespace kj {

constexpr bool is_in_numpy(DType dtype) { return dtype != DType::bfloat16 && !is_float8(dtype); }

/// A file in Fortran order keeps its layout, as strides. Throws InvalidCase.
Input read_npy(const fs::path& path);

/// A whole file. `values` are in row-major order.
std::string npy_file(const TensorSpec& spec, std::string_view values);

}  // namespace kj
