// The runtime API for streams and events.
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>

#include "emulator/runtime/device.hpp"
#include "emulator/runtime/order.hpp"

using namespace kj::emulator;

namespace {

struct Stream {
  int device;
  unsigned flags;
  int number;
};

struct Event {
  int device;
  unsigned flags;
  std::optional<std::chrono::steady_clock::time_point> recorded_at;
  Clock clock;
};

// Handles are never used twice, so a destroyed one is always refused.
template <class Handle, class Value>
class Handles {
 public:
  Handle add(const Value& value) {
    const auto handle = reinterpret_cast<Handle>(next_ += 16);
    values_.emplace(handle, value);
    return handle;
  }
  Value& operator[](Handle handle) {
    require(values_.contains(handle),
            "the stream or event was never created, or has been destroyed",
            cudaErrorInvalidResourceHandle);
    return values_.at(handle);
  }
  void remove(Handle handle) {
    (*this)[handle];
    values_.erase(handle);
  }

 private:
  std::uintptr_t next_ = 0;
  std::map<Handle, Value> values_;
};

// Never destroyed, since a solution's static destructors may still call.
auto& streams = *new Handles<cudaStream_t, Stream>;
auto& events = *new Handles<cudaEvent_t, Event>;

Stream find(cudaStream_t stream) {
  static std::array<int, max_devices> legacy{};
  thread_local std::array<int, max_devices> per_thread{};
  const bool is_legacy = stream == nullptr || stream == cudaStreamLegacy;
  if (!is_legacy && stream != cudaStreamPerThread) return streams[stream];
  int& number = (is_legacy ? legacy : per_thread)[current_device()];
  if (number == 0) {
    number = add_stream(current_device(), is_legacy ? StreamKind::legacy : StreamKind::blocking);
  }
  return {current_device(), cudaStreamDefault, number};
}

}  // namespace

int kj::emulator::device_of(cudaStream_t stream) { return find(stream).device; }

int kj::emulator::stream_number(cudaStream_t stream) { return find(stream).number; }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api_call(__func__, [&] {
    require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking, "unknown flags");
    const auto kind = flags == cudaStreamDefault ? StreamKind::blocking : StreamKind::non_blocking;
    give(stream, streams.add({current_device(), flags, add_stream(current_device(), kind)}));
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api_call(__func__, [&] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = 0;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api_call(__func__, [&] {
    retire_stream(streams[stream].number);
    streams.remove(stream);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api_call(__func__, [&] { give(flags, find(stream).flags); });
}

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return api_call(__func__, [&] { give(device, find(stream).device); });
}
#endif

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api_call(__func__, [&] { make_host_wait(clock_of(stream_number(stream))); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api_call(__func__, [&] { make_host_wait(clock_of(stream_number(stream))); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  return api_call(__func__, [&] { make_stream_wait(stream_number(stream), events[event].clock); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api_call(__func__, [&] {
    const WorkScope scope(stream_number(stream), "a host function");
    require(function != nullptr, "the function is null");
    function(data);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api_call(__func__, [&] {
    constexpr unsigned known =
        cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
    require((flags & ~known) == 0, "unknown flags");
    require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0,
            "cudaEventInterprocess needs cudaEventDisableTiming");
    give(event, events.add({current_device(), flags, std::nullopt, {}}));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api_call(__func__, [&] { events.remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api_call(__func__, [&] {
    require(events[event].device == find(stream).device,
            "the event and the stream belong to different devices", cudaErrorInvalidResourceHandle);
    events[event].recorded_at = std::chrono::steady_clock::now();
    events[event].clock = clock_of(stream_number(stream));
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api_call(__func__, [&] { make_host_wait(events[event].clock); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api_call(__func__, [&] { make_host_wait(events[event].clock); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api_call(__func__, [&] {
    for (const Event& event : {events[start], events[end]}) {
      require(event.recorded_at && (event.flags & cudaEventDisableTiming) == 0,
              "both events must be recorded, with timing enabled", cudaErrorInvalidResourceHandle);
    }
    require(events[start].device == events[end].device, "the events belong to different devices",
            cudaErrorInvalidResourceHandle);
    const std::chrono::duration<float, std::milli> elapsed =
        *events[end].recorded_at - *events[start].recorded_at;
    give(milliseconds, elapsed.count());
  });
}
