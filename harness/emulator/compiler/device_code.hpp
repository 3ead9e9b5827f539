// Rewrites what means something else on a GPU than on the host: asm, shifts and allocation.
#pragma once

#include "emulator/compiler/syntax.hpp"

namespace kj::emulator {

/// Returns where each token may run. Those that run nowhere are erased. Throws NotEmulated.
std::vector<Space> rewrite_device_code(Tokens& tokens);

}  // namespace kj::emulator
