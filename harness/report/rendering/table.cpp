#include "report/rendering/table.hpp"

#include <unistd.h>

#include <algorithm>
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

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& heading : headings) {
    aligns_right_.push_back(heading.starts_with('>'));
    rows_[0].push_back({heading.substr(aligns_right_.back() ? 1 : 0), Tone::dim});
  }
}

std::string Table::render(bool color) const {
  const auto width_of = [](const Cell& cell) { return display_width(printable(cell.text)); };
  std::vector<std::size_t> widths(aligns_right_.size(), 0);
  for (std::size_t row = rows_.size(); row-- > 0;) {
    for (std::size_t column = 0; column < rows_[row].size(); ++column) {
      if (row > 0 || widths[column] > 0)
        widths[column] = std::max(widths[column], width_of(rows_[row][column]));
    }
  }
  std::string text;
  for (const std::vector<Cell>& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      const std::string cell = paint(row[column].text, row[column].tone, color);
      line.append("  ").append(aligns_right_[column] ? padding + cell : cell + padding);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace kj
