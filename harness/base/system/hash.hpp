// SHA-256, for identities in reports and caches, and for keys that do not give the seed away.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kjudge/random.hpp"

namespace kj {

inline constexpr std::int64_t most_seed = (std::int64_t{1} << 53) - 1;  // Exact in any JSON reader.

/// In hexadecimal.
std::string sha256(std::string_view data);

/// Noise for one purpose. Knowing it tells nothing of the seed, nor of the noise for another.
Noise derive_noise(std::uint64_t seed, std::string_view purpose);

/// 128 fresh secret bits, in hexadecimal.
std::string random_token();

}  // namespace kj
