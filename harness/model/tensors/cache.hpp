// Puts memory into a known state of the caches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kj {

inline constexpr std::int64_t line_bytes = 64;

enum class CacheRule : std::uint8_t { cold, warm };

inline const char* to_string(CacheRule rule) { return rule == CacheRule::cold ? "cold" : "warm"; }

/// Cold flushes every line of `memory` from all caches, by address; warm reads every line.
void apply_cache_rule(CacheRule rule, std::span<const std::byte> memory);

}  // namespace kj
