#include "report/rendering/page.hpp"

#include <fmt/format.h>

#include "report/rendering/escape.hpp"

namespace kj {
namespace {

// The series take Okabe and Ito's hues, which stay apart for colour-blind readers.
constexpr std::string_view chart_css = R"css(
:root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--ink:#1b1f24;--dim:#5b6470;--line:#dfe3e8;
--good:#13753a;--bad:#c0262d;--warning:#8a5a00;--s0:#0072b2;--s1:#d98a00;--s2:#009e73;--s3:#c2629b;
--s4:#3fa5dd;--s5:#d55e00;--s6:#7a68c9;--s7:#8a939e}
@media (prefers-color-scheme:dark){:root{--page:#0d1117;--card:#161b22;--ink:#e6edf3;--dim:#9aa5b1;
--line:#30363d;--good:#56d07f;--bad:#ff8078;--warning:#e3b341;--s0:#4aa3e8;--s1:#e69f00;
--s2:#2fbf95;--s3:#dd8fbc;--s4:#8fd3f7;--s5:#f07f3c;--s6:#a596ee;--s7:#7d8792}}
.s0{color:var(--s0)}.s1{color:var(--s1)}.s2{color:var(--s2)}.s3{color:var(--s3)}
.s4{color:var(--s4)}.s5{color:var(--s5)}.s6{color:var(--s6)}.s7{color:var(--s7)}
.plain{color:var(--ink)}.bold{color:var(--ink);font-weight:600}.dim{color:var(--dim)}
.good{color:var(--good)}.bad{color:var(--bad);font-weight:600}.warning{color:var(--warning)}
svg{color:var(--ink);font:12px system-ui,-apple-system,"Segoe UI",Roboto,sans-serif}
text{paint-order:stroke;stroke:var(--card);stroke-width:3}
text,.fill{fill:currentColor}.paper{fill:var(--card)}.faint{fill:currentColor;opacity:.45}
.rule{stroke:var(--line)}.unit{stroke:var(--dim)}.whisker{stroke:var(--ink);stroke-width:1.2}
.trace{stroke:currentColor;stroke-width:1.6;fill:none}.dashed{stroke-dasharray:4 3}
.dot{fill:currentColor;stroke:var(--card);stroke-width:.8}
)css";

constexpr std::string_view page_css = R"css(
*{box-sizing:border-box}
body{margin:0;background:var(--page);color:var(--ink);overflow-wrap:anywhere;
font:15px/1.5 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif}
main{max-width:1180px;margin:0 auto;padding:24px 20px 48px}
h1{font-size:26px;line-height:1.25;margin:4px 0 8px}h2{font-size:19px;margin:0 0 8px}
h3{font-size:15px;margin:22px 0 4px}p{margin:6px 0}p.dim{font-size:13.5px}
a{color:var(--s0);text-decoration:none}a:hover{text-decoration:underline}
header,section{background:var(--card);border:1px solid var(--line);border-radius:10px;
padding:18px 22px;margin-bottom:16px}
header{border-left:6px solid currentColor}header p,header nav{font-weight:400}
nav{display:flex;flex-wrap:wrap;gap:4px 18px;margin-top:12px;font-size:14px}
.scroll{overflow-x:auto;margin:8px 0}
table{border-collapse:collapse;min-width:100%;font-size:14px;font-variant-numeric:tabular-nums}
th,td{padding:5px 18px 5px 0;text-align:left;vertical-align:top;overflow-wrap:normal}
th:last-child,td:last-child{padding-right:0}
th{color:var(--dim);font-weight:500;font-size:13px;vertical-align:bottom}
td{border-top:1px solid var(--line)}.number{text-align:right}td.number{white-space:nowrap}
.prose{min-width:16em}
details{margin:8px 0}summary{cursor:pointer;font-size:14px;font-weight:500}
pre{margin:8px 0;padding:10px 12px;background:var(--page);border-radius:6px;white-space:pre-wrap;
font:12.5px/1.5 ui-monospace,Menlo,Consolas,monospace}
svg{display:block;overflow:visible}figure{margin:8px 0;min-width:0}
figcaption{font-size:13px;font-weight:500}
.columns{display:grid;gap:0 36px;grid-template-columns:repeat(auto-fill,minmax(min(100%,420px),1fr))}
.columns>*{min-width:0}
.legend{display:flex;flex-wrap:wrap;gap:2px 14px;font-size:13px;margin:6px 0}
.legend i{display:inline-block;width:10px;height:10px;margin-right:5px;border-radius:2px;
background:currentColor}
.failure{display:flex;flex-wrap:wrap;gap:0 24px;align-items:flex-start;scroll-margin-top:80px}
.failure pre{flex:1 1 420px;min-width:0}.failure:target pre{outline:2px solid var(--s0)}
.map{flex:0 1 300px;font-size:12px;color:var(--dim)}.map figcaption{color:var(--ink)}
.map svg{width:100%;background:var(--page);outline:1px solid var(--line);overflow:hidden}
.map path{stroke:var(--bad);shape-rendering:crispEdges}.map div{margin:6px 0 2px}
.board{column-gap:28px;font-size:13px;margin:6px 0}
.board>div{display:flex;gap:8px;padding:1px 0;break-inside:avoid;align-items:flex-start}
.board b{flex:0 0 min(230px,60%);font-weight:400;overflow:hidden;white-space:nowrap;
text-overflow:ellipsis}.board span{display:flex;flex-wrap:wrap;gap:2px;min-width:0}
.board a,.key a{display:inline-block;width:18px;height:18px;border-radius:3px;text-align:center;
font:600 12px/18px system-ui,sans-serif;color:var(--card);text-decoration:none}
.key a{margin-right:5px}a.fast{background:var(--good)}a.wrong{background:var(--bad)}
a.right{color:var(--good);background:color-mix(in srgb,var(--good) 22%,var(--card))}
a.marked{background:var(--s0)}
a.caught{background:var(--s1);color:#000}a.neither{background:var(--line);color:var(--dim)}
@media (max-width:600px){main{padding:10px 8px}header,section{padding:14px 12px}h1{font-size:21px}}
)css";

}  // namespace

std::string_view chart_style() { return chart_css; }

std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}{}</style>
</head>
<body><main>
{}</main></body>
</html>
)",
                     markup_text(title), chart_css, page_css, body);
}

std::string html_section(std::string_view id, std::string_view heading, std::string_view body) {
  return fmt::format("<section id=\"{}\">\n<h2>{}</h2>\n{}</section>\n", markup_text(id),
                     markup_text(heading), body);
}

std::string html_details(std::string_view summary, std::string_view body, bool is_open) {
  return fmt::format("<details{}><summary>{}</summary>\n{}</details>\n", is_open ? " open" : "",
                     markup_text(summary), body);
}

std::string html_paragraph(std::string_view text, Tone tone) {
  return fmt::format("<p class=\"{}\">{}</p>\n", to_string(tone), markup_text(text));
}

std::string html_paragraphs(const std::vector<std::string>& lines, Tone tone) {
  std::string html;
  for (const std::string& line : lines) html += html_paragraph(line, tone);
  return html;
}

std::string html_block(std::string_view text) {
  return fmt::format("<pre>{}</pre>\n", markup_text(text, true));
}

}  // namespace kj
