#include "emulator/runtime/windows.hpp"

#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "emulator/runtime/device.hpp"
#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/memory.hpp"
#include "emulator/runtime/shared.hpp"

namespace kj::emulator {

constinit PerRunner<std::array<Window, 1024>> window_cache;

namespace {

std::vector<Window> statics;  // What is neither an allocation nor a device variable.
// Device variables and other static data lie side by side, and would fight for a granule's place.
struct Recent {
  std::array<Window, 4> statics;
  unsigned next = 0;
  const std::byte* faulted = nullptr;

  Window& add(const Window& window) { return statics[next++ % statics.size()] = window; }
};
PerRunner<Recent> recent;
std::vector<Allocation*> opened;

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
    if (hole > data.begin) statics.push_back({{data.begin, hole}, nullptr, true});
    data.begin = hole + 1;
  }
  statics.push_back({data, nullptr, true});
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
      statics.push_back({loaded(segment)});
    }
  }
  return 1;
}

Range granule_of(const std::byte* address) {
  return Range::of(address - reinterpret_cast<std::uintptr_t>(address) % granule_bytes,
                   granule_bytes);
}

// False if it has none to open.
bool open_granules(Allocation& allocation, Range wanted) {
  if (allocation.type != cudaMemoryTypeDevice || sanitizer::has_any()) return false;
  const Range pages = allocation.range.whole_pages();
  const std::byte* first = granule_of(pages.begin).begin;
  if (allocation.open_granules.empty()) {
    allocation.open_granules.resize((pages.end - first) / granule_bytes + 1);
    allocation.open_span = granule_of(wanted.begin).common(pages);
    opened.push_back(&allocation);
  }
  for (std::byte* at = granule_of(wanted.begin).begin; at < wanted.end; at += granule_bytes) {
    auto is_open = allocation.open_granules[(at - first) / granule_bytes];
    if (is_open) continue;
    is_open = true;
    const Range part = granule_of(at).common(pages);
    open_pages(part);
    allocation.open_span = {std::min(allocation.open_span.begin, part.begin),
                            std::max(allocation.open_span.end, part.end)};
  }
  return true;
}

History* history_at(const std::byte* address, Usage& usage, Range whole) {
  if (!finds_races()) return nullptr;
  const auto word = [](const std::byte* at) { return reinterpret_cast<std::uintptr_t>(at) / 4; };
  return usage.enter_kernel(whole) + (word(address) - word(whole.begin));
}

Window window_in(Allocation& allocation, Range touched, Access access) {
  const Range granules{granule_of(touched.begin).begin, granule_of(touched.end - 1).end};
  Window window{granules.common(allocation.usable), nullptr, allocation.writable, true};
  open_granules(allocation, touched);
  if (allocation.type != cudaMemoryTypeDevice) host_may_race = finds_races();
  if (allocation.writable) {
    window.history = history_at(window.range.begin, allocation.usage, allocation.range);
  }
  if (allocation.usage.is_contested()) {
    allocation.usage.check_against_copies(touched, access);
  } else {
    cached_window(touched.begin) = window;
  }
  return window;
}

Window window_in(Symbol& symbol, Range touched, Access access) {
  const Window window{symbol.range, history_at(symbol.range.begin, symbol.usage, symbol.range),
                      true};
  if (!symbol.per_device) host_may_race = finds_races();
  if (symbol.usage.is_contested()) {
    symbol.usage.check_against_copies(touched, access);
    return window;
  }
  return recent->add(window);
}

// `window`, up to the device variables on either side of `address`.
Window between_symbols(Window window, const std::byte* address) {
  auto after = symbols().upper_bound(address);
  if (after != symbols().end()) {
    window.range.end = std::min(window.range.end, after->second.range.begin);
  }
  if (after != symbols().begin()) {
    window.range.begin = std::max(window.range.begin, (--after)->second.range.end);
  }
  return window;
}

// They lie side by side, and as one window do not fight for a granule's place.
Range built_in_variables() {
  const std::array each{Range::of(&threadIdx, sizeof threadIdx),
                        Range::of(&blockIdx, sizeof blockIdx),
                        Range::of(&blockDim, sizeof blockDim), Range::of(&gridDim, sizeof gridDim),
                        Range::of(&warpSize, sizeof warpSize)};
  return {std::ranges::min(each, {}, &Range::begin).begin,
          std::ranges::max(each, {}, &Range::end).end};
}

Window search_windows(Range touched, Access access) {
  for (const Window& window : recent->statics) {
    if (window.range.holds(touched)) return cached_window(touched.begin) = window;
  }
  if (const Range own = built_in_variables(); own.holds(touched))
    return cached_window(touched.begin) = {own};
  const RunnerLock lock;
  if (Allocation* allocation = allocation_near(touched.begin)) {
    if (allocation->is_reachable() && allocation->usable.holds(touched)) {
      return window_in(*allocation, touched, access);
    }
  } else if (Symbol* symbol = symbol_holding(touched.begin)) {
    if (symbol->range.holds(touched)) return window_in(*symbol, touched, access);
  } else {
    for (const Window& window : statics) {
      if (!window.range.holds(touched)) continue;
      const Window part = between_symbols(window, touched.begin);
      cached_window(touched.begin) = recent->add(part);
      return window;
    }
  }
  fail_access(touched, describe(access));
}

}  // namespace

Window find_window(Range touched, Access access) {
  const Window window = search_windows(touched, access);
  if (is_write(access) && !window.writable) {
    fail_kernel(Cause::read_only_write, cudaErrorIllegalAddress,
                fmt::format("{} to an input or other read-only memory", describe(access)));
  }
  return window;
}

void forget_windows() {
  window_cache->fill({});
  *recent = {};
}

// Another runner may have opened the page since, so it takes a second fault to show that it was
// open.
bool open_on_demand(const std::byte* address) {
  if (std::exchange(recent->faulted, address) == address) return false;
  const RunnerLock lock;
  const Range byte = Range::of(address, 1);
  Allocation* allocation = allocation_near(address);
  return allocation != nullptr && allocation->is_reachable() && allocation->usable.holds(byte) &&
         open_granules(*allocation, byte);
}

// A sanitizer announces no access, so it gets all memory opened at once.
KernelMemory::KernelMemory(const Launch& launch) {
  statics = {{launch.arguments}};
  dl_iterate_phdr(add_library_if_kernels, const_cast<Launch*>(&launch));
  for (auto& [begin, symbol] : symbols()) symbol.load(current_device());
  if (!sanitizer::has_any()) return;
  for (auto& [begin, allocation] : allocations()) {
    if (allocation.type != cudaMemoryTypeDevice || !allocation.is_reachable()) continue;
    allocation.open_span = allocation.range.whole_pages();
    opened.push_back(&allocation);
    open_pages(allocation.open_span);
    sanitizer::forbid(allocation.open_span.begin, allocation.usable.begin);
    sanitizer::forbid(allocation.usable.end, allocation.open_span.end);
  }
}

KernelMemory::~KernelMemory() {
  for (Allocation* allocation : opened) {
    sanitizer::allow(allocation->open_span.begin, allocation->open_span.end);
    close_pages(allocation->open_span);
    allocation->open_granules.clear();
  }
  opened.clear();
}

void fail_access(Range touched, const char* what) {
  if (is_in_shared_space(touched.begin)) fail_shared_bounds(touched, what);
  const Allocation* allocation = allocation_near(touched.begin);
  if (allocation != nullptr && !allocation->is_reachable()) {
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

}  // namespace kj::emulator
