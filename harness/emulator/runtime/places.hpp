// From addresses of code to the solution's source lines.
#pragma once

#include <array>
#include <compare>
#include <string>

namespace kj::emulator {

struct Place {
  std::string file;
  int line = 0;  ///< 0 where it is not known.

  auto operator<=>(const Place&) const = default;
};

/// The innermost calls on a stack, kept until their line is wanted.
struct Origin {
  std::array<void*, 24> calls{};
  /// A launch is made inside the kernel function, but the line to show is its caller's.
  bool is_launch = false;

  static Origin here(bool is_launch = false);
  auto operator<=>(const Origin&) const = default;
};

/// Each of these gives the innermost frame that is the solution's own code.
Place calling_line(bool is_launch = false);
Place place_of(const Origin& origin);
Place place_of(const void* return_address);

/// " at FILE:LINE", or nothing.
std::string at_text(const Place& place);

}  // namespace kj::emulator
