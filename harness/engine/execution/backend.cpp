#include "engine/execution/backend.hpp"

#include <fmt/format.h>

#include "base/system/machine.hpp"

namespace kj {

void Backend::require_room(std::int64_t bytes) const { require_memory(bytes); }

void require_memory(std::int64_t bytes) {
  constexpr std::int64_t always_fits_bytes = 4 << 20;
  if (bytes <= always_fits_bytes) return;
  // With a margin for the answers and for the workers themselves.
  const std::int64_t wanted = bytes + std::min<std::int64_t>(bytes, 256 << 20);
  if (const std::int64_t available = available_memory_bytes(); wanted > available) {
    throw Failure{Verdict::skipped, fmt::format("the case needs {} of memory, and {} is available",
                                                bytes_text(wanted), bytes_text(available))};
  }
}

}  // namespace kj
