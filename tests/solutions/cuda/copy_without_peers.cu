// The CUDA engine of gather and scatter, on devices that cannot reach each other. With
// PRETEND_PEERS in the environment it is told that they can. DIRECTION is gather or scatter.
#include <cuda_runtime.h>

#include <cstdlib>

static cudaError_t can_access_peer(int* possible, int, int) {
  *possible = std::getenv("PRETEND_PEERS") != nullptr;
  return cudaSuccess;
}
#define cudaDeviceCanAccessPeer can_access_peer
#define cudaDeviceEnablePeerAccess(peer, flags) cudaSuccess
#include "common/copy/engine.cuh"

using Engine = kj::copy::CudaEngine<kj::copy::Direction::DIRECTION>;

int kj_prepare(kj_call* raw) {
  return kj::prepare(raw, [](const kj::Call& call) { return std::make_unique<Engine>(call); });
}

int kj_run(const kj_call* raw) {
  return kj::guarded(raw, [](const kj::Call& call) { call.state<Engine>().run(call); });
}

void kj_release(kj_call* raw) { kj::release<Engine>(raw); }
