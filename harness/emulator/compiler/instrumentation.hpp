// The options by which g++ lets the emulator see what a kernel does.
#pragma once

#include "emulator/compiler/request.hpp"

namespace kj::emulator {

/// `sanitizer` is address, thread or empty.
Words instrumentation(const std::string& sanitizer);

}  // namespace kj::emulator
