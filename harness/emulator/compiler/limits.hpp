// Tells source that needs a real GPU from source that is wrong.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kj::emulator {

class NotEmulated : public std::runtime_error {
 public:
  NotEmulated(const std::string& place, const std::string& what)
      : std::runtime_error(place + ": " + what + " can't be emulated; it needs a real GPU") {}
};

/// Whether -fpermissive made a warning of something that nvcc rejects too.
bool has_forgiven_error(const std::string& diagnostics);
std::string with_errors_restored(const std::string& diagnostics);

/// Throws NotEmulated if g++ or the linker failed for want of something that CUDA has: a header,
/// a device function that the toolkit declares, or a library call.
void check_diagnostics(const std::string& diagnostics,
                       const std::filesystem::path& toolkit_headers);

}  // namespace kj::emulator
