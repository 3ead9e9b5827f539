// All that differs between a GPU (gpu.cpp) and the emulator (emulator.cpp). An extension links one
// of the two. Every function may throw a Refusal.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "model/types/counters.hpp"
#include "worker/gpu/kernels/sampling.hpp"
#include "worker/gpu/runtime.hpp"

namespace kj::device {

/// Comes before any runtime call.
void start_backend(bool wants_several_devices);

/// Its PCI address. Empty on the emulator.
std::string bus_id_of(int device);

/// True if a device's tensors share one allocation. The emulator fences each allocation, and so
/// catches more where they do not.
bool packs_tensors();

/// Where it can, makes a kernel fail at the line that touches any other part of the allocation.
void limit_access(const void* begin, std::size_t bytes, bool writable);

/// Null where the memory is not pinned. Copies then work as well, but are slower.
PinnedMemory pin(std::span<std::byte> host, bool is_writable);

/// Gives the whole of the current device's L2 cache back to ordinary lines.
void unpin_cache(int device);

/// Reads these parts of the current device's memory through its L2 cache, and gives a hash of them.
std::uint64_t digest(int device, std::span<const Extent> extents);

/// Queues a kernel that keeps the current device busy until the gate opens or `limit_s` has passed.
/// `watched` may be null. See `hold` in kernels/sampling.cu.
void hold(int device, cudaStream_t stream, Gate* gate, double limit_s, const std::byte* watched);

/// Why the runtime last refused a call or launch, with the source line. Empty if that is not known,
/// or has been taken already.
std::string take_refusal();

/// False on a GPU, and under a sanitizer.
bool start_counting();
std::vector<LineCounts> stop_counting();

}  // namespace kj::device
