// Other people's text, made to stay text in each format. In all of them, control characters and
// invalid UTF-8 become \xNN.
#pragma once

#include <string>
#include <string_view>

namespace kj {

/// At most `bytes` of it, in whole characters, and then "..." if there was more.
std::string shortened(std::string_view text, std::size_t bytes);

/// For HTML, XML and SVG, between tags or in a quoted attribute.
std::string markup_text(std::string_view text, bool keep_lines = false);

/// For a line or a table cell of GitHub's Markdown. It makes no link, mention or emoji either.
std::string markdown_text(std::string_view text);

/// A fenced code block that `text` cannot close.
std::string markdown_block(std::string_view text);

/// One field, quoted as in RFC 4180. What a spreadsheet would take for a formula gets an
/// apostrophe in front, so numbers must not come this way.
std::string csv_text(std::string_view text);

}  // namespace kj
