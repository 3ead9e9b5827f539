// The arguments of one operator as CPU tensors over the same memory, and the way back.
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "emulated/bridge.hpp"

namespace kj::pytorch {

class HostViews {
 public:
  /// The operator is work on the current stream for as long as this lives.
  explicit HostViews(const char* operator_name);

  at::Tensor view(const at::Tensor& tensor, bool is_written);
  /// Gives the written tensors whatever new shape or memory the operator gave their views.
  void write_back();
  /// The device tensor for one of the operator's results.
  at::Tensor to_device(const at::Tensor& result);

 private:
  template <class Kind>
  struct Pair {
    Kind host, device;
  };

  c10::DataPtr upload(const c10::Storage& host);
  c10::Storage on_device(const c10::Storage& storage);

  emulator::LibraryCall call_;
  std::vector<Pair<c10::Storage>> storages_;
  std::vector<Pair<at::Tensor>> written_;
};

}  // namespace kj::pytorch
