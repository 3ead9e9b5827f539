// The shell of a self-contained HTML page: no script, nothing fetched, light and dark.
#pragma once

#include <string>
#include <string_view>

#include "report/rendering/tone.hpp"

namespace kj {

/// A section of a page. One with an empty body is left out.
struct PagePart {
  std::string heading, body;
};

/// `title` is plain text and `body` is HTML.
std::string html_page(std::string_view title, std::string_view body);

/// A card with a heading, which is plain text. `id` is its anchor.
std::string html_section(std::string_view id, std::string_view heading, std::string_view body);

/// `body`, folded away under a line of plain text.
std::string html_details(std::string_view summary, std::string_view body, bool is_open = false);

/// Plain text as a paragraph, and as preformatted lines.
std::string html_paragraph(std::string_view text, Tone tone = Tone::dim);
std::string html_paragraphs(const std::vector<std::string>& lines, Tone tone = Tone::dim);
std::string html_block(std::string_view text);

/// The CSS of the colours and the charts, which a stand-alone SVG needs too.
std::string_view chart_style();

}  // namespace kj
