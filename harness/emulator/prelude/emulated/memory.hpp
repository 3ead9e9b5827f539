// Loads and stores with cache hints, PTX's state spaces, and the heap that device code lacks.
#pragma once

#include <cstdint>
#include <new>
#include <type_traits>

#include "bridge.hpp"

template <class T>
T __ldg(const T* address) {
  return *address;
}
#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __ldlu __ldg
#define __ldcv __ldg

template <class T>
void __stwb(T* address, std::type_identity_t<T> value) {
  *address = value;
}
#define __stcg __stwb
#define __stcs __stwb
#define __stwt __stwb

inline unsigned __isShared(const void* address) { return kj::emulator::is_shared(address); }
inline unsigned __isLocal(const void* address) { return kj::emulator::is_local(address); }
inline unsigned __isGlobal(const void* address) {
  return __isShared(address) == 0 && __isLocal(address) == 0;
}
inline std::size_t __cvta_generic_to_shared(const void* address) {
  return kj::emulator::shared_offset(address);
}
inline void* __cvta_shared_to_generic(std::size_t offset) {
  return kj::emulator::shared_pointer(offset);
}
inline std::size_t __cvta_generic_to_global(const void* address) {
  return reinterpret_cast<std::size_t>(address);
}
inline void* __cvta_global_to_generic(std::size_t address) {
  return reinterpret_cast<void*>(address);
}
/// The toolkit declares this again in its own namespaces, and there g++ does not see the body.
extern "C" [[gnu::used]] inline std::uint32_t __nvvm_get_smem_pointer(void* address) {
  return kj::emulator::shared_offset(address);
}
inline void* __nv_associate_access_property(const void* address, unsigned long long) {
  return const_cast<void*>(address);
}

namespace kj::emulator {

/// The rewrite puts these into each malloc and new that either side may run.
inline std::size_t only_on_host(std::size_t bytes) {
  if (is_on_device()) fail_not_emulated("allocation in device code");
  return bytes;
}
struct HostHeap {};

}  // namespace kj::emulator

inline void* operator new(std::size_t bytes, kj::emulator::HostHeap) {
  return operator new(kj::emulator::only_on_host(bytes));
}
inline void* operator new[](std::size_t bytes, kj::emulator::HostHeap) {
  return operator new[](kj::emulator::only_on_host(bytes));
}
