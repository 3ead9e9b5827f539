#include "model/tensors/cache.hpp"

#include "kjudge/parallel.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace kj {
namespace {

#if defined(__x86_64__)
void flush(const std::byte* first, const std::byte* last) {
  // clflush waits for each line, and is many times slower on some CPUs.
  static const bool has_clflushopt = [] {
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_CLFLUSHOPT) != 0;
  }();
  for (const std::byte* line = first; line < last; line += line_bytes) {
    if (has_clflushopt) {
      asm volatile("clflushopt %0" : : "m"(*line));
    } else {
      asm volatile("clflush %0" : : "m"(*line));
    }
  }
  asm volatile("mfence" : : : "memory");
}
#elif defined(__aarch64__)
void flush(const std::byte* first, const std::byte* last) {
  for (const std::byte* line = first; line < last; line += line_bytes) {
    asm volatile("dc civac, %0" : : "r"(line) : "memory");
  }
  asm volatile("dsb sy" : : : "memory");
}
#else
#error "kjudge can flush caches on x86-64 and arm64 only"
#endif

void touch(const std::byte* first, const std::byte* last) {
  for (const std::byte* line = first; line < last; line += line_bytes) {
    asm volatile("" : : "r"(*line));
  }
}

}  // namespace

void apply_cache_rule(CacheRule rule, std::span<const std::byte> memory) {
  const auto lead =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(memory.data()) % line_bytes);
  const std::byte* first = memory.data() - lead;
  const std::int64_t lines = (lead + std::ssize(memory) + line_bytes - 1) / line_bytes;
  parallel_for(lines, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
    (rule == CacheRule::cold ? flush : touch)(first + begin * line_bytes, first + end * line_bytes);
  });
}

}  // namespace kj
