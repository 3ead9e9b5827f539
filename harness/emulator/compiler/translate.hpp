// From a .cu file to preprocessed C++, and the options that g++ needs for both.
#pragma once

#include "emulator/compiler/request.hpp"

namespace kj::emulator {

Words compile_flags(const Request& request);
/// compile_flags, and where the headers are.
Words preprocess_flags(const Request& request);

/// Writes `unit`.ii, and the files that it was made from to `unit`.d.
void translate(const Request& request, const std::string& source, const std::string& unit,
               const ScratchFolder& scratch);

}  // namespace kj::emulator
