// The runtime API for copying and setting memory.
#include <fmt/format.h>

#include <cstring>

#include "emulator/runtime/counters.hpp"
#include "emulator/runtime/device.hpp"
#include "emulator/runtime/library_call.hpp"

using namespace kj::emulator;

namespace {

enum class Side { host, device, either };

// One end of a copy, checked.
class End {
 public:
  End(const char* role, const void* pointer, std::size_t bytes, Side side)
      : range_(Range::of(pointer, bytes)), allocation_(allocation_near(range_.begin)) {
    const auto refuse = [&](const std::string& why) {
      throw Refusal{cudaErrorInvalidValue, fmt::format("the {} {}", role, why)};
    };
    if (pointer == nullptr) refuse("is null");
    Symbol* symbol = symbol_holding(range_.begin);
    if (allocation_ == nullptr && symbol == nullptr) {
      if (side == Side::device) refuse("is not device memory");
      return;
    }
    const Range whole = symbol != nullptr ? symbol->range : allocation_->range;
    if (!whole.holds(range_)) {
      refuse(fmt::format("is out of bounds: {} bytes from byte {} of {}", bytes,
                         range_.begin - whole.begin, whole.size()));
    }
    if (symbol != nullptr) symbol->load(current_device());
    usage_ = symbol != nullptr ? &symbol->usage : &allocation_->usage;
    if (on_device() && side == Side::host) refuse("is device memory, but the direction says host");
    if (allocation_ != nullptr) host_.open(*allocation_, range_);
  }

  /// Rows count one by one, since the gaps between them may be another stream's.
  void use(std::size_t pitch, std::size_t width, Access access) const {
    if (usage_ == nullptr) return;
    if (pitch == width) pitch = width = range_.size();
    for (std::byte* row = range_.begin; row < range_.end; row += pitch) {
      usage_->use(Range::of(row, width), access);
    }
  }

  [[nodiscard]] bool is_pageable() const { return usage_ == nullptr; }
  [[nodiscard]] bool host_can_touch() const {
    return is_pageable() || (allocation_ != nullptr && !on_device());
  }
  [[nodiscard]] std::byte* data() const { return range_.begin; }

 private:
  [[nodiscard]] bool on_device() const {
    return allocation_ != nullptr && allocation_->type == cudaMemoryTypeDevice;
  }

  Range range_;
  Allocation* allocation_;
  Usage* usage_ = nullptr;
  HostAccess host_;
};

// A call without Async is on the legacy stream.
struct Queue {
  cudaStream_t stream = nullptr;
  bool is_async = false;
};

Queue async(cudaStream_t stream) { return {stream, true}; }

void finish(const Work& work, std::size_t bytes, bool host_waits) {
  if (is_in_library_call()) return;
  if (is_counting) counts_at(work.origin).copied_bytes += bytes;
  if (host_waits) make_host_wait(clock_of(work.stream));
}

std::size_t extent(std::size_t pitch, std::size_t width, std::size_t height) {
  require(width <= pitch, "the width exceeds the pitch", cudaErrorInvalidPitchValue);
  require(height == 1 || pitch <= 0x7fffffff, "the pitch is too large", cudaErrorInvalidPitchValue);
  return (height - 1) * pitch + width;
}

void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t width, std::size_t height, cudaMemcpyKind kind, Queue queue) {
  const WorkScope scope(stream_number(queue.stream), "a copy");
  require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault, "unknown direction",
          cudaErrorInvalidMemcpyDirection);
  if (width == 0 || height == 0) return;
  const auto side = [kind](cudaMemcpyKind crossing) {
    if (kind == cudaMemcpyDefault) return Side::either;
    return kind == crossing || kind == cudaMemcpyDeviceToDevice ? Side::device : Side::host;
  };
  const End source("source", from, extent(from_pitch, width, height), side(cudaMemcpyDeviceToHost));
  const End target("destination", to, extent(to_pitch, width, height),
                   side(cudaMemcpyHostToDevice));
  for (std::size_t row = 0; row < height; ++row) {
    std::memmove(target.data() + row * to_pitch, source.data() + row * from_pitch, width);
  }
  source.use(from_pitch, width, Access::read);
  target.use(to_pitch, width, Access::write);
  const bool involves_host = source.host_can_touch() || target.host_can_touch();
  finish(scope.work(), width * height, target.is_pageable() || (!queue.is_async && involves_host));
}

void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, Queue queue) {
  copy_rows(to, bytes, from, bytes, bytes, 1, kind, queue);
}

void set_rows(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height,
              Queue queue) {
  const WorkScope scope(stream_number(queue.stream), "a memset");
  if (width == 0 || height == 0) return;
  const End target("destination", to, extent(pitch, width, height), Side::device);
  for (std::size_t row = 0; row < height; ++row)
    std::memset(target.data() + row * pitch, value, width);
  target.use(pitch, width, Access::write);
  finish(scope.work(), width * height, !queue.is_async && target.host_can_touch());
}

void require_owner(const void* pointer, int device) {
  require_device(device);
  const Allocation* allocation = allocation_near(static_cast<const std::byte*>(pointer));
  require(allocation == nullptr || allocation->type != cudaMemoryTypeDevice ||
              allocation->device == device,
          "a pointer does not belong to the device named with it");
}

Range find_symbol(const void* symbol) {
  const auto found = symbols().find(static_cast<const std::byte*>(symbol));
  require(found != symbols().end(), "the symbol is not a __device__ or __constant__ variable",
          cudaErrorInvalidSymbol);
  return found->second.range;
}

std::byte* symbol_part(const void* symbol, std::size_t offset, cudaMemcpyKind kind,
                       cudaMemcpyKind usual) {
  require(kind == usual || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          "the direction does not suit a symbol", cudaErrorInvalidMemcpyDirection);
  const Range range = find_symbol(symbol);
  require(offset <= range.size(), "the offset is beyond the symbol");
  return range.begin + offset;
}

}  // namespace

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return api_call(__func__, [&] { copy(to, from, bytes, kind, {}); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api_call(__func__, [&] { copy(to, from, bytes, kind, async(stream)); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind kind) {
  return api_call(__func__,
                  [&] { copy_rows(to, to_pitch, from, from_pitch, width, height, kind, {}); });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return api_call(__func__, [&] {
    copy_rows(to, to_pitch, from, from_pitch, width, height, kind, async(stream));
  });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  return api_call(__func__, [&] {
    require_owner(to, to_device);
    require_owner(from, from_device);
    copy(to, from, bytes, cudaMemcpyDeviceToDevice, async(stream));
  });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t bytes) {
  return api_call(__func__, [&] {
    require_owner(to, to_device);
    require_owner(from, from_device);
    // It comes between the earlier and the later work of all three devices.
    for (const int device : {to_device, from_device, current_device()})
      make_host_wait_for_device(device);
    copy(to, from, bytes, cudaMemcpyDeviceToDevice, {});
    make_host_wait_for_device(current_device());
  });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return api_call(__func__, [&] { set_rows(to, bytes, value, bytes, 1, {}); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return api_call(__func__, [&] { set_rows(to, bytes, value, bytes, 1, async(stream)); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return api_call(__func__, [&] { set_rows(to, pitch, value, width, height, {}); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return api_call(__func__, [&] { set_rows(to, pitch, value, width, height, async(stream)); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return api_call(__func__, [&] {
    copy(symbol_part(symbol, offset, kind, cudaMemcpyHostToDevice), from, bytes, kind,
         async(stream));
  });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return api_call(__func__, [&] {
    copy(symbol_part(symbol, offset, kind, cudaMemcpyHostToDevice), from, bytes, kind, {});
  });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return api_call(__func__, [&] {
    copy(to, symbol_part(symbol, offset, kind, cudaMemcpyDeviceToHost), bytes, kind, async(stream));
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return api_call(__func__, [&] {
    copy(to, symbol_part(symbol, offset, kind, cudaMemcpyDeviceToHost), bytes, kind, {});
  });
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return api_call(__func__, [&] { give(address, find_symbol(symbol).begin); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return api_call(__func__, [&] { give(bytes, find_symbol(symbol).size()); });
}
