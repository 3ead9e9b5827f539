#include "emulator/runtime/library_call.hpp"

#include <fmt/format.h>

#include <optional>

#include "emulator/runtime/counters.hpp"
#include "emulator/runtime/device.hpp"
#include "emulator/runtime/fault.hpp"

namespace kj::emulator {
namespace {

int library_calls = 0;
int host_accesses = 0;
auto& open_ranges = *new std::vector<Range>;

}  // namespace

bool is_in_library_call() { return library_calls > 0; }

HostAccess::HostAccess() { ++host_accesses; }

// Memory may have been freed in the meantime.
HostAccess::~HostAccess() {
  if (--host_accesses > 0) return;
  for (const Range range : open_ranges) {
    const Allocation* allocation = allocation_near(range.begin);
    if (allocation == nullptr || allocation->type != cudaMemoryTypeDevice) continue;
    const Range part = range.common(allocation->range);
    if (part.size() > 0) close_pages(part);
  }
  open_ranges.clear();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): only while one lives.
void HostAccess::open(const Allocation& allocation, Range range) const {
  if (allocation.type == cudaMemoryTypeDevice) {
    open_pages(range);
    open_ranges.push_back(range);
  } else {
    host_may_race = finds_races();
  }
}

struct LibraryCall::State {
  std::lock_guard<std::recursive_mutex> lock{api_mutex()};
  const char* name = nullptr;
  HostAccess host;
  std::optional<WorkScope> scope;  ///< Empty if the stream was refused.

  bool use(Range range, Access access) const {
    if (range.size() == 0) return true;
    if (!scope) return false;
    Allocation* allocation = allocation_near(range.begin);
    Symbol* symbol = symbol_holding(range.begin);
    if (symbol != nullptr && symbol->range.holds(range)) {
      symbol->load(current_device());
      symbol->usage.use(range, access);
      return true;
    }
    // These are crashes: on a GPU the call would return success, and its kernel go astray.
    if (allocation == nullptr || !allocation->is_reachable()) {
      report_fatal(Cause::host_pointer_in_kernel, cudaErrorIllegalAddress,
                   fmt::format("{} was given a pointer that is not to this device's memory", name));
    } else if (!allocation->usable.holds(range)) {
      report_fatal(Cause::global_out_of_bounds, cudaErrorIllegalAddress,
                   fmt::format("out of bounds in global memory: {} by {}, of {} bytes from byte {} "
                               "of a buffer of {}",
                               describe(access), name, range.size(),
                               range.begin - allocation->usable.begin, allocation->usable.size()));
    } else if (is_write(access) && !allocation->writable) {
      report_fatal(Cause::read_only_write, cudaErrorIllegalAddress,
                   fmt::format("a write by {} to an input or other read-only memory", name));
    } else {
      host.open(*allocation, range);
      allocation->usage.use(range, access);
      return true;
    }
    return false;
  }
};

LibraryCall::LibraryCall(const char* name, cudaStream_t stream) : state_(new State) {
  state_->name = name;
  api_call(name, [&] {
    const Work& work = state_->scope.emplace(stream_number(stream), name).work();
    if (is_counting && library_calls == 0) ++counts_at(work.origin).library_calls;
  });
  ++library_calls;
}

LibraryCall::~LibraryCall() {
  --library_calls;
  delete state_;
}

bool LibraryCall::reads(const void* begin, std::size_t bytes) {
  return state_->use(Range::of(begin, bytes), Access::read);
}

bool LibraryCall::writes(void* begin, std::size_t bytes) {
  return state_->use(Range::of(begin, bytes), Access::write);
}

}  // namespace kj::emulator
