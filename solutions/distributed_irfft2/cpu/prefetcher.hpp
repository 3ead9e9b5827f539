// Fetches what the next transform will need a few cache lines at a time, between the butterflies of
// this one, so that memory and arithmetic overlap.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "distributed_irfft2/geometry.hpp"

namespace irfft2 {

class Prefetcher {
 public:
  /// Unlike a span, an array of these costs nothing to declare.
  struct Region {
    const void* start;
    Index bytes;
  };

  Prefetcher() = default;
  /// The regions outlive it.
  explicit Prefetcher(std::span<const Region> regions)
      : next_(regions.data()), last_(regions.data() + regions.size()) {}

  /// May run a little past a region, which is harmless.
  template <int lines>
  [[gnu::always_inline]] void step() {
    if (ahead_ >= end_) {
      if (next_ == last_) return;
      ahead_ = reinterpret_cast<std::uintptr_t>(next_->start);
      end_ = ahead_ + next_++->bytes;
    }
    for (int i = 0; i < lines; ++i, ahead_ += line_bytes) {
      __builtin_prefetch(reinterpret_cast<const void*>(ahead_), 0, 2);
    }
  }

 private:
  static constexpr std::uintptr_t line_bytes = 64;

  const Region* next_ = nullptr;
  const Region* last_ = nullptr;
  std::uintptr_t ahead_ = 0;
  std::uintptr_t end_ = 0;
};

/// What a Prefetcher is to fetch, in order. Any that find no room are left to the hardware.
class Regions {
 public:
  void add(const void* start, Index bytes) {
    if (count_ > 0) {
      Prefetcher::Region& last = list_[count_ - 1];
      if (static_cast<const char*>(last.start) + last.bytes == start) {
        last.bytes += bytes;
        return;
      }
    }
    if (count_ < list_.size()) list_[count_++] = {start, bytes};
  }

  [[nodiscard]] Prefetcher prefetcher() const { return Prefetcher({list_.data(), count_}); }

 private:
  std::array<Prefetcher::Region, 256> list_;
  std::size_t count_ = 0;
};

}  // namespace irfft2
