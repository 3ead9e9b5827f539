// Aligned columns for a terminal.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace kj {

enum class Tone : std::uint8_t { plain, bold, dim, good, bad, warning };

/// True if `stream` is a terminal that takes escapes, and NO_COLOR is not set.
bool wants_color(std::FILE* stream);

/// `text` made printable, and coloured if `color` is set.
std::string paint(const std::string& text, Tone tone, bool color);

struct Cell {
  std::string text{};
  Tone tone = Tone::plain;
};

class Table {
 public:
  /// A heading that starts with '>' aligns its column to the right.
  explicit Table(const std::vector<std::string>& headings);

  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  [[nodiscard]] bool empty() const { return rows_.size() == 1; }
  /// Columns with nothing below the heading are left out.
  [[nodiscard]] std::string render(bool color) const;

 private:
  std::vector<bool> aligns_right_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace kj
