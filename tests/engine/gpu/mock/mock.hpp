// A stand-in for a GPU machine's driver, runtime and NVML, over the emulator. The words of the
// environment variable MOCK_GPU say what is unusual about the machine.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "worker/gpu/kernels/sampling.hpp"

namespace mock {

inline constexpr int cache_bytes = 64 << 10;

inline bool is(const std::string& word) {
  const char* words = std::getenv("MOCK_GPU");
  return words != nullptr &&
         (" " + std::string(words) + " ").find(" " + word + " ") != std::string::npos;
}

/// Adds a line to the file that MOCK_LOG names.
void log(const std::string& line);

/// Has the events behave as if a kernel now held the stream.
void begin_hold(kj::device::Gate* gate, std::uint64_t limit_ns, const std::uint64_t* watched);

/// These run the worker's own kernels, on the emulator.
[[gnu::visibility("default")]] void run_digest(dim3 grid, const kj::device::Extent* extents,
                                               unsigned count, unsigned long long* sum);
[[gnu::visibility("default")]] void run_hold(kj::device::Gate* gate, std::uint64_t limit_ns,
                                             const std::uint64_t* watched);

}  // namespace mock
