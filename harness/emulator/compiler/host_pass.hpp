// nvcc compiles a file twice, and only the device's pass defines __CUDA_ARCH__. The emulator
// compiles once, so it merges what the two passes would see.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kj::emulator {

/// Whether any of the user's files that went into `preprocessed` names __CUDA_ARCH__.
bool depends_on_pass(std::string_view preprocessed);

/// The system headers that the user's files include for the host alone.
std::vector<std::string> host_only_headers(std::string_view device, std::string_view host);

/// The device's text, in which host functions have the host's bodies, and __host__ __device__
/// functions have both. Throws NotEmulated if host code uses any other declaration that differs.
std::string merge_passes(std::string_view device, std::string_view host);

}  // namespace kj::emulator
