// Up to end_host_view.hpp, the toolkit's headers are read as a host compiler reads them, since
// their device side is PTX.
#include <cstring>
#include <nv/target>
#include <utility>

#pragma push_macro("__CUDACC__")
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDACC__
#undef __CUDA_ARCH__

// The host copies a half2 in two parts, which would count as two strided accesses. The host
// branches that do so are those that begin with `this`, and there the device's branch is taken.
#pragma push_macro("NV_IF_ELSE_TARGET")
#undef NV_IF_ELSE_TARGET
#define this (this)
#define NV_IF_ELSE_TARGET(target, device, host) \
  {KJ_VIEW_PICK(KJ_VIEW_PROBE host, KJ_VIEW_HOST, )(device, host)}
#define KJ_VIEW_PROBE(first) KJ_VIEW_BEGINS_WITH_##first
#define KJ_VIEW_BEGINS_WITH_this , KJ_VIEW_DEVICE,
#define KJ_VIEW_PICK(...) KJ_VIEW_SECOND(__VA_ARGS__)
#define KJ_VIEW_SECOND(first, second, ...) second
#define KJ_VIEW_DEVICE(device, host) device
#define KJ_VIEW_HOST(device, host) host
