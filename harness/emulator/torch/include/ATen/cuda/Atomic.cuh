// PyTorch's atomics, for all of its scalar types.
#pragma once

#include <ATen/NumericUtils.h>

#define KJ_TORCH_ATOMIC(name, expression)                                               \
  template <class T>                                                                    \
  T name(T* address, std::type_identity_t<T> value) {                                   \
    return kj::emulator::atomically(address, [value](T old) { return T(expression); }); \
  }
KJ_TORCH_ATOMIC(gpuAtomicAdd, old + value)
KJ_TORCH_ATOMIC(gpuAtomicAddNoReturn, old + value)
KJ_TORCH_ATOMIC(gpuAtomicMul, old* value)
KJ_TORCH_ATOMIC(gpuAtomicMax, at::_isnan(value) || value > old ? value : old)
KJ_TORCH_ATOMIC(gpuAtomicMin, at::_isnan(value) || value < old ? value : old)
#undef KJ_TORCH_ATOMIC

#define KJ_TORCH_ATOMIC_ADD(T) \
  inline T atomicAdd(T* address, T value) { return gpuAtomicAdd(address, value); }
KJ_TORCH_ATOMIC_ADD(at::Half)
KJ_TORCH_ATOMIC_ADD(at::BFloat16)
KJ_TORCH_ATOMIC_ADD(bool)
KJ_TORCH_ATOMIC_ADD(std::uint8_t)
KJ_TORCH_ATOMIC_ADD(std::int8_t)
KJ_TORCH_ATOMIC_ADD(std::int16_t)
KJ_TORCH_ATOMIC_ADD(std::int64_t)
#undef KJ_TORCH_ATOMIC_ADD
