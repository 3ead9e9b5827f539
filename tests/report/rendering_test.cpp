// Tables, and text that must stay text.
#include <gtest/gtest.h>

#include "report/rendering/escape.hpp"
#include "report/rendering/grid.hpp"

namespace kj {
namespace {

TEST(Grid, AlignsWideCharactersAndDropsEmptyColumns) {
  const Grid grid{{"name", "unused", ">n"}, {{{"日本"}, {}, {"1"}}, {{"a\n"}, {}, {"200"}}}};
  EXPECT_EQ(terminal_table(grid, false), "  name     n\n  日本     1\n  a\\x0a  200\n");
}

TEST(Escape, EachFormatKeepsTextAsText) {
  EXPECT_EQ(markup_text("<a b='&lt;\"'>"), "&lt;a b=&#39;&amp;lt;&quot;&#39;&gt;");
  EXPECT_EQ(markdown_block("a ```` b"), "`````text\na ```` b\n`````\n");
  EXPECT_EQ(markdown_text("at a.cu:12, a.cu:100: a.cu://1"),
            "at a.cu:12, a.cu:<!---->100: a.cu:<!---->//1");
  EXPECT_EQ(csv_text("=1,\"x\""), "\"'=1,\"\"x\"\"\"");
  EXPECT_EQ(csv_text("plain"), "plain");
}

}  // namespace
}  // namespace kj
