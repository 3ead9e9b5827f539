#include "report/rendering/tone.hpp"

#include <unistd.h>

#include <array>

#include "base/system/paths.hpp"
#include "base/system/text.hpp"

namespace kj {

bool wants_color(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && environment("NO_COLOR").empty() &&
         environment("TERM") != "dumb";
}

std::string paint(const std::string& text, Tone tone, bool color) {
  if (!color || tone == Tone::plain || text.empty()) return printable(text);
  constexpr std::array codes{"", "1", "2", "32", "1;31", "33"};
  return std::string("\x1b[") + codes[static_cast<std::size_t>(tone)] + "m" + printable(text) +
         "\x1b[0m";
}

}  // namespace kj
