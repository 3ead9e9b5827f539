// A look at device memory that is no work on any stream: it is not counted, races with nothing and
// makes nothing wait. The harness's kjudge_operator_tracing.py calls it.
#include "emulator/runtime/device.hpp"
#include "emulator/runtime/library_call.hpp"

using namespace kj::emulator;

/// Copies every `step`th of `bytes` bytes. False unless one device allocation holds them all.
extern "C" bool kj_emulator_peek(std::byte* to, const std::byte* from, std::size_t bytes,
                                 std::size_t step) {
  const std::lock_guard lock(api_mutex());
  const Range range = Range::of(from, bytes);
  const Allocation* allocation = allocation_near(from);
  if (allocation == nullptr || allocation->type != cudaMemoryTypeDevice ||
      !allocation->range.holds(range))
    return false;
  const HostAccess access;
  access.open(*allocation, range);
  for (std::size_t at = 0; at < bytes; at += step) *to++ = from[at];
  return true;
}
