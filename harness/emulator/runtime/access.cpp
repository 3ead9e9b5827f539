#include "emulator/runtime/access.hpp"

#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "emulator/runtime/device.hpp"
#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/memory.hpp"
#include "emulator/runtime/sanitizers.hpp"
#include "emulator/runtime/shared.hpp"

namespace kj::emulator {
namespace {

struct Window {
  Range range;
  bool writable = false;
};

std::vector<Window> windows;  // Sorted, and none overlaps another.
std::array<Window, 4> recent;
unsigned next_recent = 0;

bool is_open_to_kernel(const Allocation& allocation) {
  return allocation.type != cudaMemoryTypeDevice || can_reach(current_device(), allocation.device);
}

// The kernel's own library holds its constants and __device__ variables, but host variables too,
// and nothing tells them all apart. So a byte is shut out if an argument points at it and it is not
// a known device variable.
void add_static_data(Range data, Range arguments) {
  std::vector<std::byte*> holes;
  for (std::byte* at = arguments.begin; at + sizeof at <= arguments.end; at += sizeof at) {
    std::byte* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), at, sizeof pointer);
    if (data.holds(Range::of(pointer, 1)) && symbol_holding(pointer) == nullptr)
      holes.push_back(pointer);
  }
  std::ranges::sort(holes);
  for (std::byte* hole : holes) {
    if (hole > data.begin) windows.push_back({{data.begin, hole}, true});
    data.begin = hole + 1;
  }
  windows.push_back({data, true});
}

int add_library_if_kernels(dl_phdr_info* library, std::size_t, void* context) {
  const Launch& launch = *static_cast<const Launch*>(context);
  const std::span segments(library->dlpi_phdr, library->dlpi_phnum);
  const auto loaded = [&](const ElfW(Phdr) & segment) {
    const auto* begin = reinterpret_cast<const void*>(library->dlpi_addr + segment.p_vaddr);
    return Range::of(begin, segment.p_type == PT_LOAD ? segment.p_memsz : 0);
  };
  const Range kernel = Range::of(&launch.kernel, 1);
  if (std::ranges::none_of(segments, [&](const auto& part) { return loaded(part).holds(kernel); }))
    return 0;
  for (const auto& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_W) != 0) {
      add_static_data(loaded(segment), launch.arguments);
    } else {
      windows.push_back({loaded(segment), false});
    }
  }
  return 1;
}

[[gnu::noinline]] void check_against_all(Range touched, Access access) {
  const auto after = std::ranges::upper_bound(
      windows, touched.begin, {}, [](const Window& window) { return window.range.begin; });
  if (after == windows.begin() || !after[-1].range.holds(touched))
    fail_access(touched, describe(access));
  if (access != Access::read && !after[-1].writable) {
    fail_kernel(Cause::read_only_write, cudaErrorIllegalAddress,
                fmt::format("{} to an input or other read-only memory", describe(access)));
  }
  recent[next_recent++ % recent.size()] = after[-1];
}

inline void check(const volatile void* address, std::size_t bytes, Access access) {
  const Range touched = Range::of(address, bytes);
  if (running == nullptr || running->fiber.stack().holds(touched)) return;
  if (shared_space.holds(touched)) return check_shared(touched, access);
  for (const Window& window : recent) {
    if (window.range.holds(touched) && (access == Access::read || window.writable)) return;
  }
  check_against_all(touched, access);
}

// A thread may be spinning on what another has yet to write.
void yield_now_and_then() {
  static unsigned polls = 0;
  if (running != nullptr && ++polls % 256 == 0) yield();
}

}  // namespace

KernelMemory::KernelMemory(const Launch& launch) {
  recent = {};
  windows = {{launch.arguments},
             {Range::of(&threadIdx, sizeof threadIdx)},
             {Range::of(&blockIdx, sizeof blockIdx)},
             {Range::of(&blockDim, sizeof blockDim)},
             {Range::of(&gridDim, sizeof gridDim)},
             {Range::of(&warpSize, sizeof warpSize)},
             {Range::of(&block, sizeof block)}};
  dl_iterate_phdr(add_library_if_kernels, const_cast<Launch*>(&launch));
  for (auto& [begin, symbol] : symbols()) symbol.load(current_device());
  for (const auto& [begin, allocation] : allocations()) {
    if (!is_open_to_kernel(allocation)) continue;
    windows.push_back({allocation.usable, allocation.writable});
    if (allocation.type != cudaMemoryTypeDevice) continue;
    open_pages(allocation.range);
    sanitizer::forbid(allocation.range.whole_pages().begin, allocation.usable.begin);
    sanitizer::forbid(allocation.usable.end, allocation.range.whole_pages().end);
  }
  std::ranges::sort(windows, {}, [](const Window& window) { return window.range.begin; });
}

KernelMemory::~KernelMemory() {
  for (const auto& [begin, allocation] : allocations()) {
    if (allocation.type != cudaMemoryTypeDevice || !is_open_to_kernel(allocation)) continue;
    const Range pages = allocation.range.whole_pages();
    sanitizer::allow(pages.begin, pages.end);
    close_pages(pages);
  }
}

void fail_access(Range touched, const char* what) {
  if (shared_space.holds(touched)) fail_shared_bounds(touched, what);
  const Allocation* allocation = allocation_near(touched.begin);
  if (allocation != nullptr && !is_open_to_kernel(*allocation)) {
    fail_kernel(Cause::peer_access, cudaErrorIllegalAddress,
                fmt::format("{} of device {}'s memory from device {}, without peer access", what,
                            allocation->device, current_device()));
  }
  if (allocation != nullptr) {
    fail_kernel(Cause::global_out_of_bounds, cudaErrorIllegalAddress,
                fmt::format("out of bounds in global memory: {} at byte {} of a buffer of {}", what,
                            touched.begin - allocation->usable.begin, allocation->usable.size()));
  }
  const void* address = touched.begin;
  unsigned char resident = 0;
  if (mincore(touched.whole_pages().begin, 1, &resident) == 0) {
    fail_kernel(Cause::host_pointer_in_kernel, cudaErrorIllegalAddress,
                fmt::format("a host pointer in a kernel: {} at {}, which is not device memory",
                            what, address));
  }
  fail_kernel(
      Cause::global_out_of_bounds, cudaErrorIllegalAddress,
      fmt::format("out of bounds: {} at {}, through a null, freed or wild pointer", what, address));
}

void before_read(const volatile void* address, std::size_t bytes) {
  check(address, bytes, Access::read);
}

void before_write(const volatile void* address, std::size_t bytes) {
  check(address, bytes, Access::write);
}

void before_volatile_read(const volatile void* address, std::size_t bytes) {
  if (running == nullptr || running->fiber.stack().holds(Range::of(address, bytes))) return;
  yield_now_and_then();
  check(address, bytes, Access::read);
}

void before_atomic(const volatile void* address, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) {
    fail_kernel(Cause::misaligned_access, cudaErrorMisalignedAddress,
                fmt::format("a misaligned atomic update of {} bytes", bytes));
  }
  yield_now_and_then();
  check(address, bytes, Access::atomic);
}

}  // namespace kj::emulator
