// Solutions with CUDA tensors: on a GPU, timed by its events, or on the emulator, only checked.
#pragma once
#include "engine/execution/backend.hpp"

namespace kj::device {

const Backend& gpu_backend();
const Backend& emulator_backend();

}  // namespace kj::device
