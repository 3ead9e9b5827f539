// The runtime API for allocating memory and asking about it.
#include "emulator/runtime/memory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "emulator/prelude/emulated/bridge.hpp"
#include "emulator/runtime/device.hpp"
#include "emulator/runtime/library_call.hpp"

namespace kj::emulator {
namespace {

constexpr std::size_t guard_bytes = 1 << 20;
constexpr std::size_t alignment = 256;

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

std::size_t device_bytes_in_use = 0;

std::size_t free_bytes() { return device_memory_bytes() - device_bytes_in_use; }

void add_allocation(cudaMemoryType type, int device, Range range, Reservation fenced) {
  if (type == cudaMemoryTypeDevice) device_bytes_in_use += range.size();
  allocations().emplace(
      range.begin, Allocation{type, device, range, range, true, std::move(fenced), {}, {}, {}});
}

void remove_allocation(const Allocation& allocation) {
  if (allocation.type == cudaMemoryTypeDevice) device_bytes_in_use -= allocation.range.size();
  allocations().erase(allocations().find(allocation.range.begin));
}

// The allocation ends as near to its guard pages as its alignment allows.
void* allocate(std::size_t bytes, cudaMemoryType type, int device) {
  if (bytes == 0) return nullptr;
  require(bytes <= free_bytes(), "", cudaErrorMemoryAllocation);
  Reservation fenced(round_up(bytes, guard_bytes) + 2 * guard_bytes);
  const Range range =
      Range::of(fenced.range().end - guard_bytes - round_up(bytes, alignment), bytes);
  open_pages(range);
  fill_with_junk(range);
  if (type == cudaMemoryTypeDevice) close_pages(range);
  add_allocation(type, device, range, std::move(fenced));
  return range.begin;
}

Allocation& allocation_to_free(void* pointer, bool pinned) {
  const auto found = allocations().find(static_cast<std::byte*>(pointer));
  require(found != allocations().end() && found->second.fenced.range().size() > 0 &&
              (found->second.type == cudaMemoryTypeHost) == pinned,
          "the pointer is not from the matching allocation call, or was freed already");
  return found->second;
}

void release(void* pointer, bool pinned) {
  if (pointer == nullptr) return;
  const Allocation& allocation = allocation_to_free(pointer, pinned);
  if (!is_in_library_call()) make_host_wait_for_device(allocation.device);
  remove_allocation(allocation);
}

Allocation* allocation_holding(const void* pointer, std::size_t bytes) {
  const Range range = Range::of(pointer, bytes);
  Allocation* allocation = allocation_near(range.begin);
  return allocation != nullptr && allocation->range.holds(range) ? allocation : nullptr;
}

}  // namespace

// These are never destroyed, since a solution's static destructors may still call.
std::map<const std::byte*, Allocation>& allocations() {
  static auto& all = *new std::map<const std::byte*, Allocation>;
  return all;
}

std::map<const std::byte*, Symbol>& symbols() {
  static auto& all = *new std::map<const std::byte*, Symbol>;
  return all;
}

Allocation* allocation_near(const std::byte* address) {
  const Range byte = Range::of(address, 1);
  auto after = allocations().upper_bound(address);
  if (after != allocations().end() && after->second.fenced.range().holds(byte))
    return &after->second;
  if (after == allocations().begin()) return nullptr;
  Allocation& before = (--after)->second;
  return before.range.holds(byte) || before.fenced.range().holds(byte) ? &before : nullptr;
}

Symbol* symbol_holding(const std::byte* address) {
  auto after = symbols().upper_bound(address);
  if (after == symbols().begin()) return nullptr;
  return address < (--after)->second.range.end ? &after->second : nullptr;
}

bool Allocation::is_reachable() const {
  return type != cudaMemoryTypeDevice || can_reach(current_device(), device);
}

std::string describe_global(const std::byte* address) {
  const Allocation* allocation = allocation_near(address);
  const Range whole = allocation != nullptr ? allocation->usable : symbol_holding(address)->range;
  return fmt::format("byte {} of a {} of {}", address - whole.begin,
                     allocation != nullptr ? "buffer" : "variable", whole.size());
}

void Symbol::load(int device) {
  if (!per_device || device == loaded_device) return;
  unloaded[loaded_device].assign(range.begin, range.end);
  const std::vector<std::byte>& wanted = unloaded.try_emplace(device, initial).first->second;
  // A const variable is in read-only pages.
  if (wanted != unloaded[loaded_device]) std::ranges::copy(wanted, range.begin);
  loaded_device = device;
}

bool register_symbol(const volatile void* address, std::size_t bytes, bool per_device) {
  const Range range = Range::of(address, bytes);
  symbols().try_emplace(range.begin,
                        Symbol{range, per_device, 0, {range.begin, range.end}, {}, {}});
  return true;
}

void release_cached(void* pointer) {
  if (pointer != nullptr)
    api_call("a tensor's release", [&] { remove_allocation(allocation_to_free(pointer, false)); });
}

void release_device_memory(int device) {
  for (auto next = allocations().begin(); next != allocations().end();) {
    const Allocation& allocation = next++->second;
    if (allocation.device == device) remove_allocation(allocation);
  }
}

}  // namespace kj::emulator

using namespace kj::emulator;

bool kj_emulator_limit_access(const void* begin, std::size_t bytes, bool writable) {
  Allocation* allocation = allocation_holding(begin, bytes);
  if (allocation == nullptr) return false;
  allocation->usable = Range::of(begin, bytes);
  allocation->writable = writable;
  return true;
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return api_call(__func__,
                  [&] { give(pointer, allocate(bytes, cudaMemoryTypeDevice, current_device())); });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return api_call(__func__,
                  [&] { give(pointer, allocate(bytes, cudaMemoryTypeDevice, device_of(stream))); });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return api_call(__func__, [&] {
    require(height == 0 || width <= free_bytes() / height, "", cudaErrorMemoryAllocation);
    give(pitch, round_up(width, 512));
    give(pointer, allocate(*pitch * height, cudaMemoryTypeDevice, current_device()));
  });
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return api_call(__func__,
                  [&] { give(pointer, allocate(bytes, cudaMemoryTypeManaged, current_device())); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
  return api_call(__func__,
                  [&] { give(pointer, allocate(bytes, cudaMemoryTypeHost, current_device())); });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFree(void* pointer) {
  return api_call(__func__, [&] { release(pointer, false); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api_call(__func__, [&] {
    const WorkScope scope(stream_number(stream), "cudaFreeAsync");
    if (pointer == nullptr) return;
    const Allocation& allocation = allocation_to_free(pointer, false);
    allocation.usage.check(allocation.range, Access::write);
    remove_allocation(allocation);
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return api_call(__func__, [&] { release(pointer, true); });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return api_call(__func__, [&] {
    require(pointer != nullptr && bytes > 0, "the range is empty");
    const Range range = Range::of(pointer, bytes);
    for (const auto& [begin, other] : allocations()) {
      require(other.range.end <= range.begin || range.end <= begin, "the range is already known",
              cudaErrorHostMemoryAlreadyRegistered);
    }
    add_allocation(cudaMemoryTypeHost, current_device(), range, {});
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api_call(__func__, [&] {
    const auto found = allocations().find(static_cast<std::byte*>(pointer));
    require(found != allocations().end() && found->second.fenced.range().size() == 0,
            "the pointer was not given to cudaHostRegister", cudaErrorHostMemoryNotRegistered);
    allocations().erase(found);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* host_pointer, unsigned flags) {
  return api_call(__func__, [&] {
    const Allocation* allocation = allocation_holding(host_pointer, 1);
    require(allocation != nullptr && allocation->type == cudaMemoryTypeHost,
            "the memory is not pinned");
    require(flags == 0, "the flags must be 0");
    give(device_pointer, host_pointer);
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api_call(__func__, [&] {
    give(free, free_bytes());
    give(total, device_memory_bytes());
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api_call(__func__, [&] {
    cudaPointerAttributes found{};
    found.type = cudaMemoryTypeUnregistered;
    found.device = cudaInvalidDeviceId;
    if (const Allocation* allocation = allocation_holding(pointer, 1)) {
      found.type = allocation->type;
      found.device = allocation->device;
      if (allocation->is_reachable()) found.devicePointer = const_cast<void*>(pointer);
    }
    if (found.type != cudaMemoryTypeDevice) found.hostPointer = const_cast<void*>(pointer);
    give(attributes, found);
  });
}
