// What the worker hands to the kernels of sampling.cu.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kj::device {

/// In pinned memory, which the host and every device can reach.
struct Gate {
  volatile std::uint32_t is_open;
  volatile std::uint32_t has_output_changed;
};

/// Device memory, of any alignment.
struct Extent {
  const std::byte* data;
  std::size_t bytes;
};

/// Blocks of this size add up to the threads of a multiprocessor, on every GPU.
inline constexpr unsigned sampling_block_threads = 512;

}  // namespace kj::device
