// What the judge knows of probe.so, the solution that measures the ceilings.
#pragma once

namespace kj {

/// The environment variable that picks a kernel's variant, counted from 0.
inline constexpr const char* probe_variant_variable = "KJUDGE_PROBE_VARIANT";

inline constexpr int read_variants = 6;
inline constexpr int copy_variants = 6;
inline constexpr int arithmetic_variants = 2;

}  // namespace kj
