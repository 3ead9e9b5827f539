// Puts memory into a known state of the caches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "model/types/kinds.hpp"

namespace kj {

inline constexpr std::int64_t line_bytes = 64;

/// Cold flushes every line of `memory` from all caches, by address; warm reads every line.
void apply_cache_rule(CacheRule rule, std::span<const std::byte> memory);

}  // namespace kj
