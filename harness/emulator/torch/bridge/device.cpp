// Devices, streams, events and memory, as PyTorch asks a back end for them.
#include "device.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <array>
#include <utility>

#include "emulated/bridge.hpp"

namespace kj::pytorch {
namespace {

// A stream's id is its handle.
thread_local std::array<cudaStream_t, INT8_MAX> current_streams;

c10::Device cuda_device(int index) { return {c10::kCUDA, static_cast<c10::DeviceIndex>(index)}; }

c10::Device current_device() {
  int index = 0;
  check(cudaGetDevice(&index));
  return cuda_device(index);
}

c10::Device with_index(c10::Device device) {
  return device.has_index() ? device : current_device();
}

cudaStream_t handle_of(const c10::Stream& stream) {
  return reinterpret_cast<cudaStream_t>(stream.id());
}

c10::Stream stream_of(cudaStream_t handle, c10::Device device) {
  return c10::Stream(c10::Stream::UNSAFE, with_index(device),
                     reinterpret_cast<c10::StreamId>(handle));
}

int count_devices() {
  int count = 0;
  cudaGetDeviceCount(&count);
  return count;
}

class OnDevice {
 public:
  explicit OnDevice(c10::DeviceIndex index) {
    if (index >= 0) check(cudaSetDevice(index));
  }
  ~OnDevice() { cudaSetDevice(earlier_.index()); }

 private:
  c10::Device earlier_ = current_device();
};

struct DeviceAllocator final : c10::Allocator {
  c10::DataPtr allocate(std::size_t bytes) override {
    void* data = nullptr;
    const cudaError_t error = cudaMalloc(&data, bytes);
    if (error == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      TORCH_CHECK_WITH(OutOfMemoryError, false, "CUDA out of memory: can't allocate memory of ",
                       bytes, " bytes");
    }
    check(error);
    return {data, data, emulator::release_cached, current_device()};
  }
  c10::DeleterFnPtr raw_deleter() const override { return emulator::release_cached; }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, current_stream()));
  }
};

struct PinnedAllocator final : c10::Allocator {
  c10::DataPtr allocate(std::size_t bytes) override {
    void* data = nullptr;
    check(cudaMallocHost(&data, bytes));
    return {data, data, [](void* pinned) { cudaFreeHost(pinned); }, c10::kCPU};
  }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
};

struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return c10::kCUDA; }
  c10::DeviceIndex deviceCount() const noexcept override { return count_devices(); }
  c10::Device getDevice() const override { return current_device(); }
  void setDevice(c10::Device device) const override {
    if (device.has_index()) check(cudaSetDevice(device.index()));
  }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    if (device.has_index()) cudaSetDevice(device.index());
  }
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device earlier = current_device();
    setDevice(device);
    return earlier;
  }
  void synchronizeDevice(c10::DeviceIndex index) const override {
    const OnDevice guard(index);
    check(cudaDeviceSynchronize());
  }

  c10::Stream getStream(c10::Device device) const override {
    return stream_of(current_streams.at(with_index(device).index()), device);
  }
  c10::Stream getDefaultStream(c10::Device device) const override {
    return stream_of(nullptr, device);
  }
  c10::Stream getNewStream(c10::Device device, int /*priority*/) const override {
    const OnDevice guard(device.index());
    cudaStream_t handle = nullptr;
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking));
    return stream_of(handle, device);
  }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool /*is_urgent*/) const override {
    return getNewStream(device, 0);
  }
  c10::Stream exchangeStream(c10::Stream stream) const override {
    return stream_of(std::exchange(current_streams.at(stream.device_index()), handle_of(stream)),
                     stream.device());
  }
  bool queryStream(const c10::Stream& stream) const override {
    return cudaStreamQuery(handle_of(stream)) == cudaSuccess;
  }
  void synchronizeStream(const c10::Stream& stream) const override {
    const OnDevice guard(stream.device_index());
    check(cudaStreamSynchronize(handle_of(stream)));
  }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {
    const OnDevice guard(stream.device_index());
    if (*event == nullptr) check(cudaEventCreate(reinterpret_cast<cudaEvent_t*>(event)));
    check(cudaEventRecord(static_cast<cudaEvent_t>(*event), handle_of(stream)));
  }
  void block(void* event, const c10::Stream& stream) const override {
    const OnDevice guard(stream.device_index());
    if (event != nullptr)
      check(cudaStreamWaitEvent(handle_of(stream), static_cast<cudaEvent_t>(event)));
  }
  bool queryEvent(void* event) const override {
    return event == nullptr || cudaEventQuery(static_cast<cudaEvent_t>(event)) == cudaSuccess;
  }
  void synchronizeEvent(void* event) const override {
    if (event != nullptr) check(cudaEventSynchronize(static_cast<cudaEvent_t>(event)));
  }
  double elapsedTime(void* start, void* end, c10::DeviceIndex /*index*/) const override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, static_cast<cudaEvent_t>(start),
                               static_cast<cudaEvent_t>(end)));
    return milliseconds;
  }
  void destroyEvent(void* event, c10::DeviceIndex /*index*/) const noexcept override {
    if (event != nullptr) cudaEventDestroy(static_cast<cudaEvent_t>(event));
  }
};

cudaPointerAttributes attributes_of(const void* data) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, data));
  return attributes;
}

struct Hooks final : at::CUDAHooksInterface {
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasCUDA() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
  int getNumGPUs() const override { return count_devices(); }
  c10::DeviceIndex deviceCount() const override { return count_devices(); }
  c10::DeviceIndex current_device() const override { return getCurrentDevice(); }
  c10::DeviceIndex getCurrentDevice() const override { return pytorch::current_device().index(); }
  void deviceSynchronize(c10::DeviceIndex index) const override {
    Guard().synchronizeDevice(index);
  }
  c10::Device getDeviceFromPtr(void* data) const override {
    const cudaPointerAttributes attributes = attributes_of(data);
    TORCH_CHECK(attributes.type != cudaMemoryTypeUnregistered,
                "the pointer is to host memory, which no CUDA device knows");
    return cuda_device(attributes.device);
  }
  bool isPinnedPtr(const void* data) const override {
    return attributes_of(data).type == cudaMemoryTypeHost;
  }
  c10::Allocator* getCUDADeviceAllocator() const override { return device_allocator(); }
  c10::Allocator* getPinnedMemoryAllocator() const override {
    static auto* allocator = new PinnedAllocator;
    return allocator;
  }
  // The CPU's operators draw the numbers.
  const at::Generator& getDefaultGenerator(c10::DeviceIndex /*index*/) const override {
    return at::detail::getDefaultCPUGenerator();
  }
  at::Generator getNewGenerator(c10::DeviceIndex /*index*/) const override {
    return at::detail::createCPUGenerator();
  }
};

// `import torch` settles on its hooks for good, so the bridge is loaded before it.
const at::RegistererCUDAHooksRegistry hooks(
    "CUDAHooks", c10::REGISTRY_PREFERRED, at::CUDAHooksRegistry(),
    [](at::CUDAHooksArgs) -> std::unique_ptr<at::CUDAHooksInterface> {
      return std::make_unique<Hooks>();
    });

}  // namespace

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  cudaGetLastError();
  TORCH_CHECK(false, "CUDA error: ", cudaGetErrorString(error));
}

c10::Allocator* device_allocator() {
  static auto* allocator = new DeviceAllocator;
  return allocator;
}

cudaStream_t current_stream() {
  int index = 0;
  cudaGetDevice(&index);
  return current_streams.at(index);
}

void register_device() {
  const c10::impl::DeviceGuardImplRegistrar guard(c10::kCUDA, new Guard);
  c10::SetAllocator(c10::kCUDA, device_allocator(), UINT8_MAX);
}

}  // namespace kj::pytorch
