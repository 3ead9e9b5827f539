// What kjudge may overwrite, what it takes as a solution, and what it keeps from solutions and
// reports.
#include "app/cli/outputs.hpp"
#include "app/contest/support.hpp"
#include "base/system/credentials.hpp"
#include "base/system/text.hpp"

namespace kj::test {
namespace {

Ran check_rows(const std::string& solution, Words more = {},
               const std::map<std::string, std::string>& environment = {}) {
  more.insert(more.begin(),
              {"check", "argmin", "--filter", "^rows-of-17$", "--solution", solution});
  return kjudge(more, environment);
}

TEST(Outputs, NeverReplaceAFileOfAnotherKind) {
  ASSERT_EQ(check_rows("cpu", {"--json", "old.json"}).status, 0);
  const std::map<std::string, std::string> kept{{"mine.cpp", rows_entry()},
                                                {"UP.CU", "// kernel"},
                                                {"tile.h", "#define T 8"},
                                                {"Makefile", "all:\n"},
                                                {"README.md", "# Mine\n"},
                                                {"run", "#!/bin/sh\n"},
                                                {"x.npy", std::string("\x93NUMPY\0", 7)},
                                                {"cases.json", R"({"problem": "argmin"})"}};
  for (const auto& [name, content] : kept) {
    write(name, content);
    for (const Ran& ran :
         {check_rows("cpu", {"--json", name}), check_rows("cpu", {"--markdown", name}),
          check_rows("cpu", {"--html", name}), kjudge({"report", "old.json", "--output", name}),
          kjudge({"history", ".", "--json", name}),
          kjudge({"profile", "argmin", "--benchmark_out=" + name})})
      EXPECT_TRUE(is_refused(ran, "would overwrite")) << name;
    EXPECT_EQ(read(scratch() / name), content);
  }
  fs::create_symlink("mine.cpp", scratch() / "link.json");
  EXPECT_TRUE(is_refused(check_rows("cpu", {"--json", "link.json"}), "a source file"));
  EXPECT_TRUE(is_refused(check_rows("cpu", {"--html", "old.json"}), "a JSON report"));
  EXPECT_TRUE(is_refused(check_rows("cpu", {"--html", "a", "--markdown", "./a"}), "two formats"));
}

TEST(Outputs, ReplaceTheirOwnKind) {
  write("empty", "");
  write("summary", "An earlier step's text\n");
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(
        check_rows("cpu", {"--json", "empty", "--markdown", "summary", "--html", "page"}).status,
        0);
    EXPECT_EQ(
        check_rows("cpu", {"--json", "a.json", "--markdown", "a.md", "--html", "a.html"}).status,
        0);
    for (const char* format :
         {"table", "svg", "junit", "csv", "google-benchmark", "github-benchmark"})
      EXPECT_EQ(kjudge({"report", "a.json", "--format", format, "--output", format}).status, 0)
          << format;
  }
}

TEST(Credentials, AreToldByNameOrValue) {
  for (const char* name : {"GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "MYSQL_PWD",
                           "openai_api_key", "NPM_AUTH", "DB_PASS", "HF_TOKEN2", "SSH_AUTH_SOCK"})
    EXPECT_TRUE(is_credential(name, "value")) << name;
  for (const char* name : {"PATH", "PWD", "OLDPWD", "TOKENIZERS_PARALLELISM", "MAX_NEW_TOKENS",
                           "GIT_AUTHOR_NAME", "KEYBOARD"})
    EXPECT_FALSE(is_credential(name, "value")) << name;
  EXPECT_TRUE(is_credential("DATABASE_URL", "postgres://me:sesame@example.invalid/db"));
  EXPECT_FALSE(is_credential("INDEX_URL", "https://example.invalid:8080/simple"));
}

TEST(Credentials, ReachOnlyWhatTheyArePassedToAndNeverAReport) {
  const std::map<std::string, std::string> environment{{"MY_TOKEN", "sesame-4711"},
                                                       {"TILE", "tile-of-8"}};
  write("prints.c", "#include <stdlib.h>\n" +
                        rows_entry(0, R"x(system("echo T=$MY_TOKEN. $TILE"); return KJ_ERROR)x"));
  write(
      "kjudge.json",
      R"({"solutions": [{"problem": "argmin", "file": "built.so", "build": "echo T=$MY_TOKEN. $TILE"}]})");
  for (const char* solution : {"prints.c", "built"}) {
    EXPECT_EQ(check_rows(solution, {}, environment).first("output"), "T=. tile-of-8\n");
    const Ran passed =
        check_rows(solution, {"--env", "MY_TOKEN", "--show-output", "--flags", "-DT=sesame-4711"},
                   environment);
    EXPECT_EQ(passed.first("output"), "T=[MY_TOKEN]. tile-of-8\n");
    EXPECT_EQ((passed.out + passed.err + passed.report.text()).find("sesame"), std::string::npos)
        << passed;
  }
  EXPECT_TRUE(is_refused(check_rows("cpu", {"--env", "A=b"}), "without its value"));
}

TEST(Solutions, AnExtensionMayBeInUpperCase) {
  for (const char* name : {"UP.CPP", "UP.C", "Up.Cc"})
    EXPECT_TRUE(check_rows(write(name, rows_entry())).all_pass()) << name;
  if (has_part("numpy")) {
    EXPECT_TRUE(
        check_rows(write("UP.PY", "import numpy\ndef solution(x, dim): return x.argmin(dim)\n"))
            .all_pass());
  }
}

TEST(Solutions, ArchivesAreEntriesUnderTheLimitsOfFolders) {
  write_contest();
  write("team/src/größe.c", "#include \"../empty.h\"\n" + rows_entry());
  write("team/empty.h", "");
  write("entries/damaged.zip", "PK\3\4 and no more");
  const Ran packed = shell(R"sh(set -e
python3 -m zipfile -c entries/zipped.ZIP team; tar czf entries/tarred.tar.gz -C team .
tar cPf entries/escapes.tar --transform 's|^|../|' team 2>/dev/null
mkdir linked many large; cp -r team linked; ln -s /etc/passwd linked/a.h; tar cf entries/linked.tar linked
(cd many; seq 2001 | xargs touch); tar cf entries/many.tar many
truncate -s 257M large/a.c; tar czSf entries/large.tgz large)sh");
  ASSERT_EQ(packed.status, 0) << packed;
  const Ran ran =
      kjudge({"rank", "entries", "--contest", "contest.json", "--filter", "^rows$", "--state",
              "state", "--workers", "2", has_part("sandbox") ? "--sandbox" : "--no-sandbox"});
  std::map<std::string, std::string> reasons;
  for (const Node& placing : ran.report["ranking"].items())
    reasons[placing["solution"].text()] = placing["reason"].text();
  ASSERT_EQ(reasons.size(), 7U) << ran;
  EXPECT_EQ(reasons.at("zipped") + reasons.at("tarred"), "");
  for (const auto& [name, cause] : {std::pair("damaged", "cannot unpack"),
                                    {"escapes", "leads out"},
                                    {"linked", "leads out"},
                                    {"many", "more than 2000 files"},
                                    {"large", "the limit of 256 MiB"}})
    EXPECT_CONTAINS(reasons.at(name), cause);
  EXPECT_TRUE(check_rows("entries/zipped.ZIP").all_pass());
}

TEST(Files, JsonNeedsNoIndentation) {
  write("flat.json",
        "{\"problem\":\"argmin\",\"inputs\":[\n{\"dtype\":\"float32\",\"shape\":[3,5]}\n]}\n");
  EXPECT_TRUE(kjudge({"check", "--solution", "cpu", "--case", "flat.json"}).all_pass());
}

TEST(Files, ThresholdsMayHaveAnyLineEnd) {
  ASSERT_EQ(check_rows("cpu", {"--json", "a.json"}).status, 0);
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    write("thresholds.txt", join({"# accepted", "7% # all", ""}, end));
    EXPECT_EQ(kjudge({"compare", "a.json", "a.json", "--thresholds", "thresholds.txt"})
                  .report["gate/threshold"]
                  .number(),
              0.07);
  }
}

TEST(Files, PatternsHaveTheUsualClasses) {
  const std::string cases = vectors({7, 12});
  for (const char* filter : {R"(^n[\d]$)", R"((?i)^N\w$)", R"(\bn7\b)", "n[[:digit:]]$"})
    EXPECT_EQ(kjudge({"check", "--solution", "cpu", "--case", cases, "--filter", filter})
                  .results()
                  .size(),
              1U)
        << filter;
}

TEST(Files, ManyCasesMayShareAName) {
  std::string lines;
  for (const char* name : {"a", "a#3", "a", "a"})
    lines += R"({"problem": "argmin", "inputs": [{"dtype": "int8", "shape": [2]}], "name": ")" +
             std::string(name) + "\"}\n";
  Words names;
  for (const Node& result :
       kjudge({"check", "--solution", "cpu", "--case", write("cases.jsonl", lines)}).results())
    names.push_back(result["case"].text());
  EXPECT_EQ(names, (Words{"a", "a#3", "a#2", "a#4"}));
}

}  // namespace
}  // namespace kj::test
