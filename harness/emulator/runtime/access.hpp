// What comes before each of a kernel's loads and stores. Kernels reach it through bridge.hpp.
#pragma once

namespace kj::emulator {

/// A token for TSan: a fence releases it, and a fence or a strong read acquires it.
inline char fenced_work;

/// The running thread has done what one that spins would do. It yields once the weights add up.
void poll(unsigned weight, bool on_global_memory);

}  // namespace kj::emulator
