// What the emulated runtime offers the harness beyond the CUDA runtime API. The functions have C
// names so that dlsym finds them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace kj::emulator {

enum class Outcome {
  refused,       ///< A call or launch returned an error, as on a GPU. The solution may handle it.
  crashed,       ///< A bug. The kernel is abandoned, and every later call returns its error.
  not_emulated,  ///< No fault of the solution: it needs a real GPU. Later calls fail too.
};

enum class Cause {
  global_out_of_bounds,
  shared_out_of_bounds,
  read_only_write,
  misaligned_access,
  host_pointer_in_kernel,
  device_pointer_on_host,
  peer_access,
  shared_race,
  global_race,
  missing_wait,  ///< Between streams, before the host's access, or for an asynchronous copy
  divergent_barrier,
  wrong_mask,
  trap,  ///< assert, __trap, integer division by zero or stack overflow
  invalid_launch,
  invalid_call,
  sanitizer,
  unsupported_feature,
};

/// The strings are never null, and last only as long as the call to the hook.
struct Fault {
  Outcome outcome;
  Cause cause;
  const char* kernel;  ///< Empty in host code. `block` and `thread` then mean nothing.
  std::array<unsigned, 3> block;
  std::array<unsigned, 3> thread;
  const char* file;  ///< Empty where the line is not known.
  int line;
  const char* text;  ///< All of the above in one line, for the user.
};

/// May run on a CUDA thread's stack or in a signal handler. It may end the process. If it returns
/// after `device_pointer_on_host` or `sanitizer`, the process dies all the same.
using FaultHook = void (*)(const Fault& fault, void* context);

inline constexpr int max_devices = 16;

/// What decides a kernel's speed. A request is one instruction of one warp.
struct Counts {
  std::uint64_t global_load_requests = 0;
  std::uint64_t global_load_sectors = 0;  ///< The 32-byte sectors that each request touches.
  std::uint64_t global_store_requests = 0;
  std::uint64_t global_store_sectors = 0;
  std::uint64_t shared_requests = 0;
  std::uint64_t shared_bank_conflicts = 0;  ///< Passes beyond the least that a request could take.
  std::uint64_t atomics = 0;                ///< One for each thread.
  std::uint64_t barriers = 0;               ///< One for each block.
  std::uint64_t divergent_branches = 0;     ///< One for each warp.
  std::uint64_t launches = 0;
  std::uint64_t copied_bytes = 0;   ///< By cudaMemcpy, cudaMemset and their kin.
  std::uint64_t library_calls = 0;  ///< What these do inside is not counted.
};

/// Gets each source line that has any count once, in order of file and line. `file` is empty for
/// what has no known line.
using LineVisitor = void (*)(const char* file, int line, const Counts& counts, void* context);

}  // namespace kj::emulator

#pragma GCC visibility push(default)
extern "C" {

/// Without a hook, faults are printed on standard error.
void kj_emulator_on_fault(kj::emulator::FaultHook hook, void* context);

/// There is one device until this is called. False unless 1 <= count <= max_devices.
bool kj_emulator_set_device_count(int count);

/// Lets kernels touch only these bytes of the allocation that holds them, so that an access to the
/// canaries round a tensor, or a write to an input, is caught at its line. Copies are not affected.
/// Replaces any earlier limit on that allocation. False if no allocation holds the bytes.
bool kj_emulator_limit_access(const void* begin, std::size_t bytes, bool writable);

/// Counts from zero. False, and nothing is counted, under a sanitizer.
bool kj_emulator_start_counting();
/// The lines' counts add up to the whole.
void kj_emulator_stop_counting(kj::emulator::LineVisitor visit, void* context);
}
#pragma GCC visibility pop
