#include "host_views.hpp"

#include <ATen/EmptyTensor.h>
#include <c10/core/CPUAllocator.h>

#include <cstring>

#include "device.hpp"

namespace kj::pytorch {
namespace {

void copy_shape(const at::Tensor& to, const at::Tensor& from) {
  to.unsafeGetTensorImpl()->set_sizes_and_strides(from.sizes(), from.strides(),
                                                  from.storage_offset());
}

at::Tensor tensor_over(c10::Storage storage, c10::DispatchKey key, const at::Tensor& like) {
  at::Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), c10::DispatchKeySet(key), like.dtype());
  copy_shape(tensor, like);
  tensor._set_conj(like.is_conj());
  tensor._set_neg(like.is_neg());
  return tensor;
}

void require_reached(bool is_reached) {
  TORCH_CHECK(is_reached, "CUDA error: an illegal memory access was encountered");
}

}  // namespace

HostViews::HostViews(const char* operator_name) : call_(operator_name, current_stream()) {}

at::Tensor HostViews::view(const at::Tensor& tensor, bool is_written) {
  const c10::Storage& storage = tensor.storage();
  if (tensor.numel() > 0) {
    void* begin = const_cast<void*>(tensor.const_data_ptr());
    const std::size_t bytes =
        at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.itemsize());
    require_reached(is_written ? call_.writes(begin, bytes) : call_.reads(begin, bytes));
  }
  // Operators tell overlapping arguments by their storage, so views must share it likewise.
  auto known = std::ranges::find_if(
      storages_, [&](const auto& pair) { return pair.device.is_alias_of(storage); });
  if (known == storages_.end()) {
    const c10::Storage host(c10::Storage::use_byte_size_t(), storage.nbytes(),
                            c10::DataPtr(const_cast<void*>(storage.data()), c10::kCPU),
                            c10::GetCPUAllocator(), storage.resizable());
    known = storages_.insert(known, {host, storage});
  }
  at::Tensor host = tensor_over(known->host, c10::DispatchKey::CPU, tensor);
  if (is_written) written_.push_back({host, tensor});
  return host;
}

c10::DataPtr HostViews::upload(const c10::Storage& host) {
  c10::DataPtr memory = device_allocator()->allocate(host.nbytes());
  if (host.nbytes() > 0) {
    require_reached(call_.writes(memory.get(), host.nbytes()));
    std::memcpy(memory.get(), host.data(), host.nbytes());
  }
  return memory;
}

void HostViews::write_back() {
  for (const auto& [host, device] : storages_) {
    if (host.data() == device.data()) continue;
    device.set_data_ptr_noswap(upload(host));
    device.set_nbytes(host.nbytes());
  }
  for (const auto& [host, device] : written_) {
    const c10::Storage now = on_device(host.storage());
    if (!now.is_alias_of(device.storage()))
      device.unsafeGetTensorImpl()->set_storage_keep_dtype(now);
    if (host.sizes() != device.sizes() || host.strides() != device.strides() ||
        host.storage_offset() != device.storage_offset())
      copy_shape(device, host);
  }
}

c10::Storage HostViews::on_device(const c10::Storage& storage) {
  for (const auto& [host, device] : storages_) {
    if (host.is_alias_of(storage)) return device;
  }
  const c10::Storage device(c10::Storage::use_byte_size_t(), storage.nbytes(), upload(storage),
                            device_allocator(), true);
  storages_.push_back({storage, device});
  return device;
}

at::Tensor HostViews::to_device(const at::Tensor& result) {
  for (const auto& [host, device] : written_) {
    if (host.is_same(result)) return device;
  }
  return tensor_over(on_device(result.storage()), c10::DispatchKey::CUDA, result);
}

}  // namespace kj::pytorch
