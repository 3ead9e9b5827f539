// Steal time: how long a virtual machine's CPUs had work, but the host ran something else.
#pragma once

#include <cstdint>
#include <string_view>

#include "sdk/affinity.hpp"

namespace kj {

/// In the kernel's ticks, which are too coarse for one sample.
struct Steal {
  std::int64_t stolen = 0, busy = 0;

  /// Of these CPUs since the machine started, from the text of /proc/stat.
  static Steal in(std::string_view stat, const Cpus& cpus);
  static Steal now(const Cpus& cpus);

  void add_between(const Steal& start, const Steal& end);
  [[nodiscard]] bool is_heavy() const;
};

}  // namespace kj
