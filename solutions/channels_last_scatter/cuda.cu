// A scatter on the shared CUDA engine, whose header says what bounds it and how it meets that
// bound.
#include "common/copy/engine.cuh"

using Engine = kj::copy::CudaEngine<kj::copy::Direction::scatter>;

int kj_prepare(kj_call* raw) {
  return kj::prepare(raw, [](const kj::Call& call) { return std::make_unique<Engine>(call); });
}

int kj_run(const kj_call* raw) {
  return kj::guarded(raw, [](const kj::Call& call) { call.state<Engine>().run(call); });
}

void kj_release(kj_call* raw) { kj::release<Engine>(raw); }
