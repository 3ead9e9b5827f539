// Emphasis and colour.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "base/system/enum_names.hpp"

namespace kj {

enum class Tone : std::uint8_t { plain, bold, dim, good, bad, warning };

/// They are the classes of the page's style too.
constexpr auto names_of(Tone) {
  return std::array{"plain", "bold", "dim", "good", "bad", "warning"};
}

/// True if `stream` is a terminal that takes escapes, and NO_COLOR is not set.
bool wants_color(std::FILE* stream);

/// `text` made printable, and coloured if `color` is set.
std::string paint(const std::string& text, Tone tone, bool color);

struct Cell {
  std::string text{};
  Tone tone = Tone::plain;
};

}  // namespace kj
