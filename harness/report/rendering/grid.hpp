// One table of plain text, for a terminal, Markdown or HTML. The renderers do the escaping.
#pragma once

#include <string>
#include <vector>

#include "base/system/text.hpp"
#include "report/rendering/tone.hpp"

namespace kj {

using Row = std::vector<Cell>;

/// A row may be shorter than the headings. Columns with nothing below the heading are left out.
struct Grid {
  Words headings{};  ///< One that starts with '>' aligns its column to the right.
  std::vector<Row> rows{};
};

/// Each is empty if there are no rows.
std::string terminal_table(const Grid& grid, bool color);
/// Two lines of heading, then a line for each row.
std::string markdown_table(const Grid& grid);
std::string html_table(const Grid& grid);

}  // namespace kj
