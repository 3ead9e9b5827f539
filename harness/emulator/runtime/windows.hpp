// The global memory that the running kernel may touch. Device memory's pages are opened as it comes
// to them, so a launch costs the same however much is allocated.
#pragma once

#include "emulator/runtime/races.hpp"

#pragma GCC visibility push(hidden)
namespace kj::emulator {

/// Bytes that a kernel may touch without more ado.
struct Window {
  Range range;
  History* history = nullptr;  ///< Of its first word. Null where nothing can race.
  bool writable = false;
  bool is_counted = false;  ///< False for arguments, constants and the like.
};

/// A window lies within a granule, and a granule has one place in the cache.
inline constexpr std::size_t granule_bytes = 256 << 10;
extern PerRunner<std::array<Window, 1024>> window_cache;

inline Window& cached_window(const std::byte* address) {
  const std::uint64_t granule = reinterpret_cast<std::uintptr_t>(address) / granule_bytes;
  return (*window_cache)[granule * 0x9e3779b97f4a7c15 >> 54];
}

/// When a runner comes to a launch.
void forget_windows();

/// A window that holds `touched`, for when the cache has none. Fails the kernel if there is none.
Window find_window(Range touched, Access access);

/// For an access that was not announced, and faulted. False unless the page was yet to be opened.
bool open_on_demand(const std::byte* address);

/// Works out why the running thread may not touch those bytes, and fails the kernel.
[[noreturn]] void fail_access(Range touched, const char* what);

/// Lives as long as a launch.
class KernelMemory {
 public:
  explicit KernelMemory(const Launch& launch);
  KernelMemory(const KernelMemory&) = delete;
  KernelMemory& operator=(const KernelMemory&) = delete;
  ~KernelMemory();
};

}  // namespace kj::emulator
#pragma GCC visibility pop
