// c10::cuda's devices, streams, guards and checks, on top of PyTorch's device-neutral classes.
#pragma once

#include <c10/core/DeviceGuard.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#define C10_CUDA_CHECK(call) ::c10::cuda::check_call(call)
#define C10_CUDA_CHECK_WARN(call) static_cast<void>(call)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define AT_CUDA_CHECK(call) C10_CUDA_CHECK(call)

// The inner namespace keeps these apart from the symbols of a CUDA build of PyTorch.
namespace c10::cuda::inline emulated {

inline void check_call(cudaError_t error) {
  if (error == cudaSuccess) return;
  cudaGetLastError();
  TORCH_CHECK(false, "CUDA error: ", cudaGetErrorString(error));
}

inline const c10::impl::DeviceGuardImplInterface& backend() {
  return *c10::impl::getDeviceGuardImpl(kCUDA);
}

inline DeviceIndex device_count() { return backend().deviceCount(); }
inline DeviceIndex current_device() { return backend().getDevice().index(); }
inline void set_device(DeviceIndex index) { backend().setDevice({kCUDA, index}); }
inline void device_synchronize() { backend().synchronizeDevice(-1); }

class CUDAStream {
 public:
  explicit CUDAStream(Stream stream) : stream_(stream) {}
  StreamId id() const { return stream_.id(); }
  Device device() const { return stream_.device(); }
  DeviceIndex device_index() const { return stream_.device_index(); }
  bool query() const { return stream_.query(); }
  void synchronize() const { stream_.synchronize(); }
  cudaStream_t stream() const { return reinterpret_cast<cudaStream_t>(id()); }
  operator cudaStream_t() const { return stream(); }
  Stream unwrap() const { return stream_; }
  operator Stream() const { return stream_; }
  bool operator==(const CUDAStream& other) const = default;

 private:
  Stream stream_;
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex index = -1) {
  return CUDAStream(backend().getStream({kCUDA, index}));
}
inline CUDAStream getDefaultCUDAStream(DeviceIndex index = -1) {
  return CUDAStream(backend().getDefaultStream({kCUDA, index}));
}
inline CUDAStream getStreamFromPool(int priority = 0, DeviceIndex index = -1) {
  return CUDAStream(backend().getNewStream({kCUDA, index}, priority));
}
inline CUDAStream getStreamFromExternal(cudaStream_t handle, DeviceIndex index) {
  return CUDAStream(Stream(Stream::UNSAFE, {kCUDA, index}, reinterpret_cast<StreamId>(handle)));
}
inline void setCurrentCUDAStream(CUDAStream stream) { backend().exchangeStream(stream); }

inline Device require_cuda(Device device) {
  TORCH_CHECK(device.is_cuda(), "a CUDA guard was given the device ", device);
  return device;
}

struct CUDAGuard : DeviceGuard {
  explicit CUDAGuard(Device device) : DeviceGuard(require_cuda(device)) {}
  explicit CUDAGuard(DeviceIndex index) : DeviceGuard({kCUDA, index}) {}
  void set_device(Device device) { reset_device(require_cuda(device)); }
};

struct OptionalCUDAGuard : OptionalDeviceGuard {
  OptionalCUDAGuard() = default;
  explicit OptionalCUDAGuard(std::optional<Device> device) {
    if (device) set_device(*device);
  }
  explicit OptionalCUDAGuard(std::optional<DeviceIndex> index) {
    if (index) set_index(*index);
  }
  void set_device(Device device) { reset_device(require_cuda(device)); }
  void set_index(DeviceIndex index) { reset_device({kCUDA, index}); }
};

using CUDAStreamGuard = StreamGuard;
using OptionalCUDAStreamGuard = OptionalStreamGuard;

class CUDAEvent {
 public:
  explicit CUDAEvent(unsigned /*flags*/ = cudaEventDisableTiming) {}
  void record(const CUDAStream& stream = getCurrentCUDAStream()) { event_.record(stream); }
  void block(const CUDAStream& stream) const { event_.block(stream); }
  bool query() const { return event_.query(); }
  void synchronize() const { event_.synchronize(); }
  float elapsed_time(const CUDAEvent& end) const { return event_.elapsedTime(end.event_); }

 private:
  Event event_{kCUDA, EventFlag::BACKEND_DEFAULT};
};

inline cudaDeviceProp* getDeviceProperties(DeviceIndex index) {
  static cudaDeviceProp properties;  // The devices are all alike.
  check_call(cudaGetDeviceProperties(&properties, index < 0 ? current_device() : index));
  return &properties;
}
inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(-1); }
inline int warp_size() { return getCurrentDeviceProperties()->warpSize; }
inline std::int64_t getNumGPUs() { return device_count(); }
inline bool is_available() { return true; }

}  // namespace c10::cuda::inline emulated

namespace at::cuda {
using namespace c10::cuda;
}
