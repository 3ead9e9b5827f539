// What --device and --sanitize ask for.
#pragma once

#include <optional>
#include <string>

namespace kj::device {

struct Choice {
  bool takes_cpu = true;
  bool takes_cuda = true;
  bool must_emulate = false;
  std::optional<int> gpu{};  ///< One that exists. If set, no other is used.
  std::string sanitizer{};   ///< "address", "thread" or empty.

  /// True if CUDA source goes to the emulator.
  [[nodiscard]] bool emulates() const;
};

/// Either may be empty. Throws UsageError, or another error if the GPU named is not there.
Choice parse_choice(const std::string& device, const std::string& sanitizer);

}  // namespace kj::device
