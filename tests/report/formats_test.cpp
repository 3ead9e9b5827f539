// `report`: each format, read by a program that is not ours.
#include <nlohmann/json.hpp>

#include "app/contest/support.hpp"
#include "base/system/text.hpp"
#include "model/reports/report_file.hpp"
#include "support/evaluations.hpp"
#include "support/reports.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

const std::string hostile = "=<img src=x>|\"'`*&\x1b[31m@me";

std::string rendered(const std::string& file, const std::string& format) {
  return kjudge({"report", file, "--format", format}).out;
}

// A leaderboard whose names and compiler output hold markup of every kind.
void write_hostile_ranking() {
  write_contest();
  write("entries/" + hostile + ".c", rows_entry());
  write("entries/" + hostile + "2.c",
        "#error </pre><script>alert(1)</script> ``` ]]> \x1b[2J\xff\n");
  const Ran ran = kjudge({"rank",   "entries",      "--contest", "contest.json", "--filter",
                          "^rows$", "--no-sandbox", "--state",   "state",        "--threads",
                          "1",      "--workers",    "2",         "--rounds",     "1",
                          "--json", "ranking.json", "--html",    "ranking.html", "--verbose"});
  ASSERT_EQ(ran.status, 1) << ran;
  EXPECT_EQ((ran.out + ran.err).find('\x1b'), std::string::npos);
}

TEST(Formats, OtherPeoplesTextStaysText) {
  write_hostile_ranking();
  for (const char* format : {"table", "markdown", "html", "svg", "junit", "csv", "json",
                             "google-benchmark", "github-benchmark"}) {
    const std::string text = rendered("ranking.json", format);
    EXPECT_CONTAINS(text, "img src") << format;
    EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos) << format;
    write(format, text);
  }
  EXPECT_CONTAINS(read(scratch() / "markdown"), R"(\=\<img src=x\>\|"'\`\*\&)");
  EXPECT_CONTAINS(read(scratch() / "markdown"), "\n````text\n");
  SKIP_UNLESS("tools", shell("command -v python3").status == 0);
  const Ran ran = shell(R"sh(python3 - <<'END'
import csv, html.parser, json, xml.etree.ElementTree as xml
tags = set()
parser = html.parser.HTMLParser()
parser.handle_starttag = lambda tag, attributes: tags.add(tag)
parser.feed(open("html").read())
print(tags & {"img", "script"}, len(xml.parse("svg").findall(".//img")))
suite = xml.parse("junit").getroot()
print(suite.get("tests"), suite.get("failures"), "</pre><script>" in suite.find(".//failure").text)
print([(row["solution"][:6], row["rank"]) for row in csv.DictReader(open("csv"))])
print(sorted(json.load(open("github-benchmark"))[0]))
END)sh");
  EXPECT_EQ(ran.out,
            "set() 0\n2 1 True\n[(\"'=<img\", '1'), (\"'=<img\", '')]\n['extra', 'name', 'range', "
            "'unit', 'value']\n")
      << ran;
}

TEST(Formats, MarkdownHasTheVerdictFirstAndFitsAStepSummary) {
  Report report = made_up({});
  const Result model = report.results[0];
  for (int i = 0; i < 3000; ++i)
    report.results.emplace_back(model).case_name = std::to_string(i) + std::string(400, 'x');
  const std::string text = rendered(stored("large.json", report), "markdown");
  EXPECT_TRUE(text.starts_with("## Passed: 3004 passed"));
  EXPECT_LT(text.size(), 1U << 20);
  EXPECT_CONTAINS(text.substr(text.size() - 200), " |\n\n**The rest was left out");
}

TEST(Formats, GoogleBenchmarksOwnToolReadsTheExport) {
  const std::string tool = "/usr/bin/python3 /usr/share/benchmark/compare.py";
  SKIP_UNLESS("tools", shell(tool + " --help").status == 0);
  write("old.json", rendered(stored("a.json", made_up({})), "google-benchmark"));
  write("new.json", rendered(stored("b.json", made_up({.slowdown = 2})), "google-benchmark"));
  const Ran ran = shell(tool + " --no-color benchmarks old.json new.json | tr -s ' '");
  EXPECT_CONTAINS(ran.out, "argmin/cpu/rows/threads:1_median +1.0000 +1.0000") << ran;
  EXPECT_CONTAINS(ran.out, "argmin/baseline/rows/threads:1_median +0.0000");
  EXPECT_CONTAINS(ran.out, "U Test, Repetitions: 12 vs 12");
}

TEST(Formats, PagesFitWideAndNarrowWindowsInChromium) {
  if (is_sanitized) GTEST_SKIP() << "the pages are the same under the sanitizers";
  SKIP_UNLESS("chromium", shell("chromium --version").status == 0);
  write_hostile_ranking();
  ASSERT_EQ(
      kjudge({"report", source("tests/report/released/run.json"), "--output", "run.html"}).status,
      0);
  for (int commit = 0; commit < 9; ++commit)
    stored(fmt::format("store/{}.json", commit), made_up({commit < 5 ? 1 : 1.3, 1, commit}));
  ASSERT_EQ(kjudge({"report", "store", "--output", "trends.html"}).status, 0);
  const std::string evaluation = stored("eval.json", made_up_evaluation(250, 5));
  ASSERT_EQ(kjudge({"report", evaluation, "--output", "eval.html"}).status, 0);
  write("frames.html", R"(<body><script>
for (const page of ["run", "ranking", "trends", "eval"]) for (const width of [360, 1400]) {
  const frame = Object.assign(document.createElement("iframe"), {src: page + ".html", width, height: 800});
  frame.onload = () => {
    const inner = frame.contentDocument, root = inner.documentElement;
    const marks = [...inner.querySelectorAll("svg rect, svg circle, svg .trace")].filter(mark => mark.getBoundingClientRect().width > 0);
    document.body.append(`[${page} ${width} fits:${root.scrollWidth <= root.clientWidth} drawn:${marks.length > 0} ` +
                         `foreign:${inner.querySelectorAll("img, script, link, iframe").length}]`);
  };
  document.body.append(frame);
}</script>)");
  const Ran ran = shell(
      "chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
      "--host-resolver-rules='MAP * ~NOTFOUND' "
      "--allow-file-access-from-files --user-data-dir=profile --dump-dom "
      "\"file://$PWD/frames.html\"");
  for (const char* page : {"run", "ranking", "trends", "eval"}) {
    for (const int width : {360, 1400})
      EXPECT_CONTAINS(ran.out, fmt::format("[{} {} fits:true drawn:true foreign:0]", page, width));
  }
  for (const char* part :
       {"Speed-up over the baseline", "Roofline", "Sample distributions", "Failures"})
    EXPECT_CONTAINS(read(scratch() / "run.html"), part);
  EXPECT_CONTAINS(read(scratch() / "trends.html"), "at 000500000000");
}

TEST(Formats, APageHasFailuresFirstAndWhatWasSkippedFoldedAway) {
  Report report = made_up({});
  report.results.push_back({.problem = "argmin",
                            .solution = "absent",
                            .case_name = "rows",
                            .failure = Failure{Verdict::skipped, "no GPU"}});
  report.results.push_back({.problem = "argmin",
                            .solution = "mine",
                            .case_name = "rows",
                            .failure = Failure{Verdict::crash, "it crashed"}});
  const std::string page = rendered(stored("report.json", report), "html");
  EXPECT_CONTAINS(page, "<section id=\"part0\">\n<h2>Failures</h2>\n<details open>");
  const std::size_t fold = page.find("<details><summary>1 result skipped or declined");
  ASSERT_NE(fold, std::string::npos);
  EXPECT_GT(page.find("<td>absent"), fold);
  EXPECT_LT(page.find("<td>absent"), page.find("</details>", fold));
}

// Files that this version wrote, which every later one must open whole. Add to them, and never
// edit.
TEST(Released, ReportsOpenWholeInEveryFormat) {
  const std::vector<fs::path> files = files_in(source("tests/report/released"), ".json");
  ASSERT_GE(files.size(), 3U);
  for (const fs::path& file : files) {
    nlohmann::json rewritten = nlohmann::json::parse(to_json(read_report(file)));
    EXPECT_EQ(rewritten.erase("verdict"), 1U);
    rewritten.erase("doubts");
    rewritten.erase("not_covered");
    EXPECT_EQ(rewritten, nlohmann::json::parse(read(file))) << file;
    EXPECT_EQ(schema_errors(Node::parse(read(file))), "") << file;
    for (const char* format : {"table", "markdown", "html", "svg", "junit", "csv"})
      EXPECT_NE(rendered(file, format), "") << file << format;
  }
}

TEST(Formats, AReportIsNeverWrittenOver) {
  const std::string file = stored("report.json", made_up({}));
  EXPECT_TRUE(
      is_refused(kjudge({"report", file, "--format", "csv", "--output", file}), "would overwrite"));
  EXPECT_TRUE(is_refused(kjudge({"report", file, "--format", "htlm"}), "did you mean 'html'"));
}

}  // namespace
}  // namespace kj::test
