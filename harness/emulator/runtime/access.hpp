// What comes before each of a kernel's loads and stores. Kernels reach it through bridge.hpp.
#pragma once

namespace kj::emulator {

/// The running thread has done what one that spins would do. It yields once the weights add up.
void poll(unsigned weight, bool on_global_memory);

}  // namespace kj::emulator
