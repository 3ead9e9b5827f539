#include "emulator/ptx/addresses.hpp"

#include <fmt/format.h>

#include "emulator/runtime/fault.hpp"

namespace kj::emulator::interpreter {

char* address_of(const Step& step, unsigned operand, Space space, std::size_t alignment) {
  uint64_t sum = 0;
  for (unsigned i = 0; i < step.size(operand); ++i) sum += step.get(operand, u64, i);
  void* address = reinterpret_cast<void*>(sum);
  const char* name = step.instruction->description.data();
  if (space == Space::shared) address = shared_pointer(sum);
  if (space == Space::global && is_shared(address)) {
    fail_kernel(Cause::global_out_of_bounds, cudaErrorInvalidAddressSpace,
                fmt::format("{} was given shared memory in place of global memory", name));
  }
  check_alignment(address, alignment, name);
  return static_cast<char*>(address);
}

void check_alignment(const void* address, std::size_t alignment, const char* needed_by) {
  const std::size_t excess = reinterpret_cast<std::uintptr_t>(address) % alignment;
  if (excess == 0) return;
  fail_kernel(
      Cause::misaligned_access, cudaErrorMisalignedAddress,
      fmt::format(
          "a misaligned access: {} needs a multiple of {} bytes, and the address is {} past one",
          needed_by, alignment, excess));
}

}  // namespace kj::emulator::interpreter
