// What the judge tells the CUDA extension, through the worker's environment.
#pragma once

namespace kj::device {

/// Set for every solution whose tensors are on a device, to one of the three values below.
inline constexpr const char* layout_variable = "KJUDGE_DEVICE_LAYOUT";
inline constexpr const char* one_device = "one";
inline constexpr const char* device_per_tensor = "tensors";
inline constexpr const char* device_per_rank = "ranks";

}  // namespace kj::device
