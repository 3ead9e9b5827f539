// Runs a block, one warp at a time and one thread at a time. A thread runs until it must wait, and
// a warp until all of its lanes do.
//
// Under a sanitizer, code that runs on a CUDA thread keeps to fixed arrays: TSan sees into memcpy
// and malloc, and would take the runtime's own bookkeeping for a race.
#pragma once

#include <array>
#include <bit>
#include <string>
#include <vector>

#include "emulator/prelude/emulated/bridge.hpp"
#include "emulator/runtime/fiber.hpp"
#include "emulator/runtime/runners.hpp"

// To a kernel these are constants, which they are on its own thread.
#pragma GCC visibility push(default)
extern "C" {
extern constinit thread_local uint3 threadIdx, blockIdx;
extern constinit thread_local dim3 blockDim, gridDim;
extern constinit thread_local const int warpSize;
}
#pragma GCC visibility pop

#pragma GCC visibility push(hidden)
namespace kj::emulator {

inline constexpr unsigned max_block_threads = 1024;
inline constexpr unsigned max_block_warps = max_block_threads / 32;

struct Launch {
  const Kernel& kernel;
  void (*thread)(const void*);
  Range arguments;
  dim3 grid, shape;
  std::size_t dynamic_shared_bytes;
  std::size_t shared_limit;  ///< On static and dynamic shared memory together.
  void* grid_workspace;
  int device;
};

/// An asynchronous copy that has not been waited for.
struct Copy {
  Range to;
  unsigned commits;  ///< How many its thread has made since.
  const void* caller;
};

/// A part of a thread's trace (traces.hpp).
struct Step {
  /// The code's address, then the bytes touched, the space and the kind of access. Lanes with the
  /// same key are at the same instruction.
  std::uint64_t key;
  /// For a basic block, whose bytes are 0: how much of the stack is in use.
  std::uintptr_t address;

  static constexpr int space_shift = 3, bytes_shift = 4, code_shift = 16;
  static constexpr std::size_t most_bytes = (1U << (code_shift - bytes_shift)) - 1;
};

struct Thread {
  Fiber* fiber = nullptr;  ///< Null unless it has started and not finished.
  uint3 index{};
  unsigned number = 0;
  bool at_end = false;
  bool carry = false;  ///< PTX's condition code.
  Time warp_synchronized_at = 0, fenced_at = 0;

  // How much it looks like a thread that spins.
  unsigned polls = 0;
  const std::byte* polled = nullptr;
  std::uint64_t polled_value = 0;

  // What it waits with in a warp operation.
  unsigned mask = 0;
  Collective combine = nullptr;
  void* operand = nullptr;
  Site site;

  std::vector<Copy> copies;
  std::vector<Step> steps;  ///< While other warps run.

  [[nodiscard]] unsigned lane() const { return number % 32; }
  [[nodiscard]] unsigned lane_bit() const { return 1U << lane(); }
};

/// Sets of lanes.
struct Warp {
  unsigned ready = 0;
  unsigned woken = 0;  ///< Ready from the warp's next turn.
  unsigned yielded = 0;
  unsigned paused = 0;  ///< Until there is room in their traces.
  unsigned in_collective = 0;
  unsigned converging = 0;
  unsigned exited = 0;  ///< Lanes beyond the end of the block too.
};

struct Barrier {
  unsigned arrived = 0;
  unsigned threads = 0;  ///< 0 for the whole block.
  int votes = 0;
  Votes outcome{};
  std::array<unsigned, max_block_warps> waiting{};
};

struct Block {
  const Launch* launch = nullptr;
  std::uint64_t number = 0;
  Time started_at = 0;   ///< Differs for every block of every launch.
  Time fenced_at = 0;    ///< For the device, by any thread.
  Time acquired_at = 0;  ///< By a strong read of global memory.
  bool runs_forward = false;
  bool polled_global_memory = false;

  unsigned unfinished = 0;
  unsigned expected = 0;  ///< The threads that a barrier waits for.
  unsigned woken_warps = 0;
  Site barrier_site;  ///< Its line is 0 unless a thread waits in __syncthreads.
  /// Threads have returned at `last_return` without waiting at the barriers after this line.
  long passed_line = 0;
  Site last_return;

  std::size_t static_shared_bytes = 0;
  bool has_copies = false;
  std::vector<Thread> threads;
  std::array<Warp, max_block_warps> warps;
  std::array<Barrier, 16> barriers;

  [[nodiscard]] unsigned size() const { return threads.size(); }
  [[nodiscard]] unsigned warp_count() const { return (size() + 31) / 32; }
  Warp& warp_of(const Thread& thread) { return warps[thread.number / 32]; }
  Thread& thread_at(const Warp& warp, unsigned lane) {
    return threads[(&warp - warps.data()) * 32 + lane];
  }
};

/// Null between launches.
extern constinit thread_local Block* block;
/// Null in host code.
extern constinit thread_local Thread* running;

enum class Stop { finished, waits_for_other_blocks, abandoned };

/// Readies `block`, whose launch, number and threads' places are set.
void start_block();
/// From the host: runs `block` from where it stopped.
Stop run_block();
/// Takes back the stacks of a block that will not finish.
void drop_threads(Block& dropped);

Thread& calling_thread();
/// Suspends the running thread until its lane is ready again. Fails the kernel if no one is left to
/// make it so.
void wait();
/// Orders what the waker has done or acquired before what those lanes do next.
void wake(Warp& warp, unsigned lanes);
[[noreturn]] void abandon_kernel();
/// As if the running thread returned from its kernel.
[[noreturn]] void exit_thread();

template <class Visit>
void for_bits(unsigned bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<unsigned>(std::countr_zero(bits)));
}

std::string to_string(uint3 index);

}  // namespace kj::emulator
#pragma GCC visibility pop
