// The counts of control.hpp, kept by the code that they are owed to.
#pragma once

#include "emulator/control.hpp"
#include "emulator/prelude/emulated/bridge.hpp"
#include "emulator/runtime/places.hpp"

#pragma GCC visibility push(hidden)
namespace kj::emulator {

/// `caller` is a return address in a kernel.
Counts& counts_at(const void* caller);
Counts& counts_at(const Origin& origin);

}  // namespace kj::emulator
#pragma GCC visibility pop
