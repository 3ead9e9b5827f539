// When an output is written past the caches.
#pragma once

#include <cstdint>

namespace kj {

/// A smaller output stays in the cores' own caches, where it is likely to be read next. A larger
/// one gets streaming stores, which spare the read of each line that is about to be overwritten.
inline constexpr std::int64_t least_streamed_bytes = 1 << 20;

}  // namespace kj
