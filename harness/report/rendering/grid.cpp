#include "report/rendering/grid.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/rendering/escape.hpp"

namespace kj {
namespace {

struct Column {
  std::size_t index = 0;
  std::string heading;
  bool aligns_right = false;

  [[nodiscard]] Cell of(const Row& row) const { return index < row.size() ? row[index] : Cell{}; }
};

std::vector<Column> filled_columns(const Grid& grid) {
  std::vector<Column> columns;
  for (std::size_t index = 0; index < grid.headings.size(); ++index) {
    const bool aligns_right = grid.headings[index].starts_with('>');
    const Column column{index, grid.headings[index].substr(aligns_right ? 1 : 0), aligns_right};
    if (std::ranges::any_of(grid.rows,
                            [&](const Row& row) { return !column.of(row).text.empty(); }))
      columns.push_back(column);
  }
  return columns;
}

std::string markdown_cell(const Cell& cell) {
  const std::string text = markdown_text(cell.text);
  const bool is_strong = cell.tone == Tone::bold || cell.tone == Tone::bad;
  return is_strong && !text.empty() ? "**" + text + "**" : text;
}

std::string class_of(const Column& column, const Cell& cell) {
  // A narrow window would leave such a cell one word to a line.
  constexpr std::size_t least_prose_length = 28;
  Words names;
  if (column.aligns_right) names.emplace_back("number");
  if (cell.text.size() >= least_prose_length) names.emplace_back("prose");
  if (cell.tone != Tone::plain) names.push_back(to_string(cell.tone));
  return names.empty() ? "" : fmt::format(" class=\"{}\"", join(names, " "));
}

}  // namespace

std::string terminal_table(const Grid& grid, bool color) {
  if (grid.rows.empty()) return "";
  const auto width_of = [](const Cell& cell) { return display_width(printable(cell.text)); };
  Words lines(grid.rows.size() + 1);
  for (const Column& column : filled_columns(grid)) {
    Row cells{{column.heading, Tone::dim}};
    for (const Row& row : grid.rows) cells.push_back(column.of(row));
    const std::size_t width = width_of(std::ranges::max(cells, {}, width_of));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(width - width_of(cells[i]), ' ');
      const std::string cell = paint(cells[i].text, cells[i].tone, color);
      lines[i].append("  ").append(column.aligns_right ? padding + cell : cell + padding);
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return join(lines, "\n") + "\n";
}

std::string markdown_table(const Grid& grid) {
  if (grid.rows.empty()) return "";
  const std::vector<Column> columns = filled_columns(grid);
  std::string text;
  std::string rule;
  for (const Column& column : columns) {
    text += "| " + markdown_text(column.heading) + " ";
    rule += column.aligns_right ? "|--:" : "|---";
  }
  text += "|\n" + rule + "|\n";
  for (const Row& row : grid.rows) {
    for (const Column& column : columns) text += "| " + markdown_cell(column.of(row)) + " ";
    text += "|\n";
  }
  return text;
}

std::string html_table(const Grid& grid) {
  if (grid.rows.empty()) return "";
  const std::vector<Column> columns = filled_columns(grid);
  std::string text = "<div class=\"scroll\" tabindex=\"0\"><table>\n<thead><tr>";
  for (const Column& column : columns)
    text += fmt::format("<th{}>{}</th>", class_of(column, {}), markup_text(column.heading));
  text += "</tr></thead>\n<tbody>\n";
  for (const Row& row : grid.rows) {
    text += "<tr>";
    for (const Column& column : columns) {
      const Cell cell = column.of(row);
      text += fmt::format("<td{}>{}</td>", class_of(column, cell), markup_text(cell.text));
    }
    text += "</tr>\n";
  }
  return text + "</tbody></table></div>\n";
}

}  // namespace kj
