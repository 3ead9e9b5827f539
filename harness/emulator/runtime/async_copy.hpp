// cp.async. The bytes are copied at once, and marked as in flight until their thread waits.
#pragma once

#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {

/// For a block that ends or makes way for another.
void complete_copies(Block& owner);

}  // namespace kj::emulator
