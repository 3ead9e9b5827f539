// PyTorch's own operators on device tensors: each runs its CPU kernel on the device's memory.
// They sit where the CUDA kernels would, below autograd and autocast, which so work as usual.
#include <ATen/EmptyTensor.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <algorithm>
#include <string_view>

#include "device.hpp"
#include "host_views.hpp"

namespace kj::pytorch {
namespace {

using c10::DispatchKey;
using c10::IValue;
using c10::OperatorHandle;
using c10::Stack;

constexpr c10::DispatchKeySet cpu_key(DispatchKey::CPU), cuda_key(DispatchKey::CUDA);

bool is_among(const OperatorHandle& op, std::initializer_list<std::string_view> names) {
  const std::string_view name = op.operator_name().name;
  return std::ranges::find(names, name.substr(name.find("::") + 2)) != names.end();
}

void require_emulated(bool is_emulated, const OperatorHandle& op, const char* detail = "") {
  if (is_emulated) return;
  const std::string what = "PyTorch's operator " + op.operator_name().name + detail;
  emulator::report_not_emulated(what.c_str());
  TORCH_CHECK_NOT_IMPLEMENTED(false, what, " is not emulated");
}

// Replaces each tensor in `value`, which may be a list.
template <class Change>
void change_tensors(IValue& value, const Change& change) {
  if (value.isTensor() && value.toTensor().defined()) {
    value = change(value.toTensor());
  } else if (value.isList()) {
    c10::impl::GenericList list = value.toList().copy();
    for (std::size_t i = 0; i < list.size(); ++i) {
      IValue element = list.get(i);
      change_tensors(element, change);
      list.set(i, std::move(element));
    }
    value = std::move(list);
  }
}

bool is_written(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

// Where a GPU's operator takes a CPU tensor that is no scalar.
bool may_be_on_host(const OperatorHandle& op, const c10::Argument& argument) {
  const std::string& name = argument.name();
  return (name == "indices" && argument.type()->kind() == c10::TypeKind::ListType) ||
         name == "batch_sizes" || name.ends_with("lengths") || is_among(op, {"copy_"});
}

c10::Device common_device(const OperatorHandle& op, IValue* arguments) {
  std::optional<c10::Device> common;
  const auto meet = [&](c10::Device device) {
    TORCH_CHECK(!common || *common == device,
                "Expected all tensors to be on the same device, but found ", *common, " and ",
                device, " in ", op.operator_name().name);
    common = device;
  };
  for (const c10::Argument& argument : op.schema().arguments()) {
    IValue& value = *arguments++;
    if (value.isDevice()) return value.toDevice();
    change_tensors(value, [&](const at::Tensor& tensor) {
      const bool is_scalar = tensor.dim() == 0 && !is_written(argument);
      if (!tensor.is_cpu() || !(is_scalar || may_be_on_host(op, argument))) meet(tensor.device());
      return tensor;
    });
  }
  return common.value_or(c10::kCUDA);
}

void call_cpu_kernel(const OperatorHandle& op, Stack* stack) {
  try {
    op.redispatchBoxed(cpu_key, stack);
  } catch (const c10::Error& error) {
    const std::string_view said = error.what_without_backtrace();
    const bool is_for_gpus_only = said.find("\" not implemented for '") != said.npos
                                      ? said.find("Half'") != said.npos
                                      : said.find("not supported on CPU") != said.npos;
    require_emulated(!is_for_gpus_only, op, " on these types");
    throw;
  }
}

void compute(const OperatorHandle& op, Stack* stack) {
  require_emulated(op.hasComputedKernelForDispatchKey(DispatchKey::CPU), op);
  const c10::FunctionSchema& schema = op.schema();
  const std::size_t first = stack->size() - schema.arguments().size();
  const c10::DeviceGuard guard(common_device(op, stack->data() + first));
  {
    HostViews views(schema.name().c_str());
    for (std::size_t i = first; i < stack->size(); ++i) {
      IValue& value = (*stack)[i];
      if (value.isDevice()) value = c10::Device(c10::kCPU);
      change_tensors(value, [&](const at::Tensor& tensor) {
        return tensor.is_cuda() ? views.view(tensor, is_written(schema.arguments()[i - first]))
                                : tensor;
      });
    }
    call_cpu_kernel(op, stack);
    views.write_back();
    for (std::size_t i = first; i < stack->size(); ++i) {
      change_tensors((*stack)[i], [&](const at::Tensor& result) {
        require_emulated(result.layout() == c10::kStrided && !result.is_quantized(), op);
        return views.to_device(result);
      });
    }
  }
  // As on a GPU, the host waits for a value or a shape that it needs.
  if (op.hasTag(at::Tag::data_dependent_output) || op.hasTag(at::Tag::dynamic_output_shape))
    check(cudaStreamSynchronize(current_stream()));
}

// These never look at the elements, so the CPU's kernel serves any device.
void rearrange(const OperatorHandle& op, Stack* stack) { op.redispatchBoxed(cpu_key, stack); }

bool only_rearranges(const OperatorHandle& op) {
  const auto& results = op.schema().returns();
  const bool is_view = !results.empty() && results[0].alias_info() && !is_written(results[0]);
  return is_view || is_among(op, {"set_", "is_set_to"});
}

void resize(const OperatorHandle& op, Stack* stack) {
  const at::Tensor tensor = stack->end()[-3].toTensor();
  const c10::Storage& storage = tensor.storage();
  const std::size_t bytes = at::detail::computeStorageNbytesContiguous(
      stack->end()[-2].toIntVector(), tensor.itemsize(), tensor.storage_offset());
  if (bytes > storage.nbytes() && storage.resizable()) {
    const c10::DeviceGuard guard(tensor.device());
    c10::DataPtr larger = device_allocator()->allocate(bytes);
    if (storage.nbytes() > 0)
      device_allocator()->copy_data(larger.get(), storage.data(), storage.nbytes());
    storage.set_data_ptr_noswap(std::move(larger));
    storage.set_nbytes(bytes);
  }
  rearrange(op, stack);
}

bool is_pinned(const at::Tensor& tensor) { return tensor.is_cpu() && tensor.is_pinned(); }

at::Tensor& copy(at::Tensor& to, const at::Tensor& from, bool non_blocking) {
  if (to.is_cuda() && from.is_cuda() && to.device() != from.device())
    return copy(to, from.cpu(), false);
  const c10::DeviceGuard guard(to.is_cuda() ? to.device() : from.device());
  {
    HostViews views("aten::copy_");
    const at::Tensor source = from.is_cuda() ? views.view(from, false) : from;
    (to.is_cuda() ? views.view(to, true) : to).copy_(source);
  }
  const bool is_asynchronous = non_blocking && (to.is_cuda() || is_pinned(to));
  if (to.is_cuda() != from.is_cuda() && !is_asynchronous)
    check(cudaStreamSynchronize(current_stream()));
  return to;
}

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> device,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(sizes, device_allocator(), cuda_key, c10::dtype_or_default(type),
                                   format);
}

at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                         std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                         std::optional<at::Device> device, std::optional<bool> /*pinned*/) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(sizes, strides, device_allocator(), cuda_key,
                                           c10::dtype_or_default(type));
}

// Memory is never handed out twice, so there is nothing to hold back.
void record_stream(at::Tensor& /*tensor*/, at::Stream /*stream*/) {}

template <void (*kernel)(const OperatorHandle&, Stack*)>
torch::CppFunction boxed() {
  return torch::CppFunction::makeFromBoxedFunction<kernel>();
}

torch::Library& new_library(const char* space, DispatchKey key) {
  return *new torch::Library(torch::Library::IMPL, space, key, __FILE__, __LINE__);
}

}  // namespace

void register_operators() {
  torch::Library& kernels = new_library("aten", DispatchKey::CUDA);
  torch::Library& above_autograd = new_library("aten", DispatchKey::AutogradCUDA);
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const std::optional<OperatorHandle> op = dispatcher.findSchema(name);
    if (!op || !name.name.starts_with("aten::") ||
        is_among(*op, {"copy_", "resize_", "empty_strided", "record_stream"}))
      continue;
    const std::string whole = c10::toString(name);
    // On a GPU these are made of operators that the CPU lacks.
    const bool is_recurrent = is_among(*op, {"lstm", "gru", "lstm_cell", "gru_cell"});
    if (is_recurrent) above_autograd.impl(whole.c_str(), torch::CppFunction::makeFallthrough());
    if (whole == "aten::empty.memory_format") continue;
    if (op->hasKernelForDispatchKey(DispatchKey::CPU) && only_rearranges(*op)) {
      kernels.impl(whole.c_str(), boxed<rearrange>());
    } else if (op->hasKernelForDispatchKey(DispatchKey::CPU) ||
               op->hasKernelForDispatchKey(DispatchKey::CUDA) || is_recurrent ||
               is_among(*op, {"convolution", "_convolution", "convolution_backward"})) {
      kernels.impl(whole.c_str(), boxed<compute>());
    }
  }
  kernels.impl("empty.memory_format", empty);
  kernels.impl("empty_strided", empty_strided);
  kernels.impl("resize_", boxed<resize>());
  kernels.impl("copy_", copy);
  kernels.impl("record_stream", record_stream);
  new_library("_", DispatchKey::CUDA).fallback(boxed<compute>());
}

}  // namespace kj::pytorch

extern "C" [[gnu::visibility("default")]] void kj_start_bridge() {
  // A CUDA build of PyTorch warns that its kernels are replaced.
  struct Silence final : c10::WarningHandler {
    void process(const c10::Warning& /*warning*/) override {}
  } silence;
  const c10::WarningUtils::WarningHandlerGuard guard(&silence);
  kj::pytorch::register_device();
  kj::pytorch::register_operators();
}

extern "C" [[gnu::visibility("default")]] void kj_report_not_emulated(const char* what) {
  kj::emulator::report_not_emulated(what);
}
