// Which files a stopped process has mapped, and where.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/system/descriptor.hpp"

namespace kj {

class MemoryMap {
 public:
  explicit MemoryMap(pid_t process);

  /// True if any of the `size` bytes at `address` is mapped from a file with `name` in its path.
  bool touches(std::uint64_t address, std::uint64_t size, std::string_view name);
  /// The same from the text of the whole map, which is all that Linux has before 6.11. With PyTorch
  /// loaded, writing that text takes the kernel a millisecond or two.
  bool touches_in_text(std::uint64_t address, std::uint64_t size, std::string_view name);

 private:
  std::string path_;
  Descriptor file_;
  std::optional<std::string> text_;
};

}  // namespace kj
