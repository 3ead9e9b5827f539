// The calls that rewritten CUDA source, the prelude and the libraries make into the emulated
// runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
namespace kj::emulator {

/// One for each __global__ function.
struct Kernel {
  const char* name;
  unsigned max_threads;
  const bool* has_fixed_shared;       ///< That of its library (launch.hpp).
  int dynamic_shared_limit[16] = {};  ///< By device; 0 until cudaFuncSetAttribute sets it.
};

/// Where a function that takes a defaulted Site was called.
struct Site {
  explicit Site(const char* in = __builtin_FILE(), int at = __builtin_LINE())
      : file(in), line(at) {}
  const char* file;
  long line;  ///< As wide as the register that it travels in, or reading it back stalls.
};

/// What stands between <<< and >>>. The next kernel that is called takes it.
void configure(dim3 grid, dim3 shape, std::size_t shared_bytes = 0, cudaStream_t stream = nullptr);
/// After `configure`: all blocks must be resident at once, and get a grid_workspace.
void make_cooperative();
/// True if the kernel was called only to learn `kernel`, and must return at once.
bool only_described(Kernel& kernel);
void launch(Kernel& kernel, void (*thread)(const void*), const void* arguments, std::size_t bytes);
/// The thread leaves its kernel by the closing brace, not by `return`.
void reached_end();
/// The thread returns at `site`, and will not come back to any barrier between `line` and there.
void returns_past(int line, Site site = Site());

/// False in host code.
[[gnu::const]] bool is_on_device();
[[gnu::const]] unsigned lane_id();
unsigned dynamic_shared_bytes();
/// Device memory for cooperative groups' grid barrier. Null unless the launch is cooperative.
void* grid_workspace();

void* allocate_shared(std::size_t bytes, const char* name);
void* dynamic_shared();
/// The 1 KiB that CUDA keeps in each block for its own libraries.
void* reserved_shared();
/// Called whenever a thread passes the variable's declaration. Gives the running block's copy.
void* declare_shared(const volatile void* variable);
bool register_symbol(const volatile void* address, std::size_t bytes, bool per_device);

bool is_shared(const volatile void* address);
bool is_local(const volatile void* address);
/// Between pointers and the 32-bit addresses of PTX's shared state space.
std::uint32_t shared_offset(const volatile void* address);
void* shared_pointer(std::uint32_t offset);

struct Votes {
  int yes;
  int threads;
};
/// __syncthreads: all threads must come to the same `site`.
Votes block_barrier(bool vote, Site site);
/// PTX's barrier.sync, barrier.red and, unless `waits`, barrier.arrive. Threads may come to it at
/// different places. 0 `threads` is the whole block.
Votes named_barrier(unsigned id, unsigned threads, bool vote, bool waits);

/// Gets 32 operands, null for each lane that takes no part, and leaves each lane's result in its
/// own.
using Collective = void (*)(void* const* operands);
/// Waits for the lanes in `mask` to call with the same `combine`, which then runs once. It orders
/// their accesses, as __syncwarp does.
void warp_collective(unsigned mask, void* operand, Collective combine);

void warp_barrier(unsigned mask);
/// Junk if lane `source` takes no part.
std::uint64_t warp_shuffle(unsigned mask, std::uint64_t value, unsigned source);
struct Agreement {
  unsigned same;  ///< The lanes that voted yes, or that brought the caller's value.
  unsigned present;
};
Agreement warp_vote(unsigned mask, bool predicate);
Agreement warp_match(unsigned mask, std::uint64_t value);
enum class Reduction { add, min, max, unsigned_min, unsigned_max, bit_and, bit_or, bit_xor };
std::uint32_t warp_reduce(unsigned mask, std::uint32_t value, Reduction reduction);
unsigned active_lanes(Site site);

/// A strong access is volatile, relaxed, acquiring or releasing.
enum class Access { read, write, strong_read, strong_write, atomic };
/// Checks and counts an access that the caller is about to make; in host code it only looks for a
/// missing wait. `caller` is a return address in the kernel, and names the line. A strong read or
/// an atomic may let other threads run first. The caller checks alignment, but for atomics.
void before_access(const volatile void* address, std::size_t bytes, Access access,
                   const void* caller);
/// The same for the compiler's hooks, for a plain read or write of 1, 2, 4, 8 or 16 bytes.
template <std::size_t bytes, Access access>
void before(const volatile void* address, const void* caller);
extern bool is_counting;
/// At the start of each basic block, while counting.
void before_basic_block(const void* caller, const void* frame);

/// cp.async: copies `from_bytes` and fills up to `bytes` with zeros. Any access to `to` before this
/// thread has waited for the copy's group is a fault.
void copy_async(void* to, const void* from, std::size_t bytes, std::size_t from_bytes,
                const void* caller);
void commit_copies();
void wait_for_copies(unsigned groups_left);

/// A releasing operation is a fence and then a strong one; an acquiring one is the reverse.
void fence();
void block_fence();
/// For a thread that is waiting in a loop.
void yield();
[[noreturn]] void trap(const char* what);

/// A library's routine, such as a cuBLAS product or a PyTorch operator, that host code computes in
/// a kernel's stead. It is work on `stream`. Other host threads' CUDA calls wait while it lives.
class LibraryCall {
 public:
  LibraryCall(const char* name, cudaStream_t stream);
  LibraryCall(const LibraryCall&) = delete;
  LibraryCall& operator=(const LibraryCall&) = delete;
  ~LibraryCall();

  /// Lets the host touch these bytes until the call ends, and checks them for a missing wait.
  /// False, with the reason given to the harness, unless they lie in one allocation that kernels
  /// can reach.
  bool reads(const void* begin, std::size_t bytes);
  bool writes(void* begin, std::size_t bytes);

 private:
  struct State;
  State* state_;
};

/// Frees device memory as a caching allocator does, which neither waits for a stream nor is work on
/// one.
void release_cached(void* pointer);

/// For the stand-ins for libraries: says why a call is about to return an error.
void explain_refusal(const char* why);
void report_not_emulated(const char* what);
/// The same on a CUDA thread, whose kernel is abandoned.
[[noreturn]] void fail_not_emulated(const char* what);

}  // namespace kj::emulator
#pragma GCC visibility pop
