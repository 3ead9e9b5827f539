// Address space with nothing accessible in it but the pages that are opened.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace kj::emulator {

/// NaN as float and as double, and far from any value that an integer reduction would start from.
inline constexpr std::uint64_t junk = 0x7ff7a5a57ff7a5a5;

struct Range {
  std::byte* begin = nullptr;
  std::byte* end = nullptr;

  static Range of(const volatile void* address, std::size_t bytes) {
    const auto first = reinterpret_cast<std::uintptr_t>(address);
    return {reinterpret_cast<std::byte*>(first), reinterpret_cast<std::byte*>(first + bytes)};
  }
  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] bool holds(Range part) const {
    return begin <= part.begin && part.begin <= part.end && part.end <= end;
  }
  [[nodiscard]] Range common(Range other) const {
    std::byte* first = std::max(begin, other.begin);
    return {first, std::max(first, std::min(end, other.end))};
  }
  [[nodiscard]] Range whole_pages() const;
};

/// These act on every page that the range touches.
void open_pages(Range range);
void close_pages(Range range);
void prefer_huge_pages(Range range);

/// `range` starts on a multiple of 8 bytes, and may be filled up to the next.
void fill_with_junk(Range range);

class Reservation {
 public:
  Reservation() = default;
  /// Throws std::bad_alloc.
  explicit Reservation(std::size_t bytes);
  Reservation(Reservation&& other) noexcept;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation();

  [[nodiscard]] Range range() const { return range_; }

 private:
  Range range_;
};

}  // namespace kj::emulator
