// Runs the commands and code of the manual, and follows its links.
//
// Each page runs in an empty folder. A block after `<!-- file: NAME -->` is saved under that name,
// an `sh` block is run, and a command that starts with `!` must fail. `<!-- needs: PART -->` skips
// the next block on a machine without that part.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "catalog/toolchain/build.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

constexpr const char* page_prelude = R"sh(set -e -o pipefail
mkdir page; cd page
export CMAKE_PREFIX_PATH=$(dirname "$(command -v kjudge)")/..
export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.invalid
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.invalid
must_fail() { local status=0; "$@" || status=$?; ((status == 1 || status == 2)); }
trap 'echo "This failed: $BASH_COMMAND" >&2' ERR
)sh";

// The value of `<!-- key: value -->`, or nothing.
std::string marked(const std::string& line, const std::string& key) {
  if (!line.starts_with("<!-- " + key + ":") || !line.ends_with("-->")) return "";
  return field(line.substr(0, line.size() - 3), "<!-- " + key);
}

bool assume_part(const std::string& /*name*/) { return true; }

std::string script_of(const std::string& markdown, bool (*has)(const std::string&) = assume_part) {
  std::string script;
  bool can_run = true;
  std::string file;
  std::string fence;
  std::string body;
  for (const std::string& line : split(markdown, '\n')) {
    if (fence.empty()) {
      if (line.starts_with("```")) fence = line;
      if (std::string name = marked(line, "file"); !name.empty()) file = name;
      if (std::string part = marked(line, "needs"); !part.empty()) can_run = can_run && has(part);
    } else if (line != "```") {
      body += (file.empty() && line.starts_with("! ") ? "must_fail" + line.substr(1) : line) + "\n";
    } else {
      if (!file.empty()) {
        script += "install -D -m 644 /dev/stdin " + shell_word(file) + " <<'END OF BLOCK'\n" +
                  body + "END OF BLOCK\n";
      } else if (fence == "```sh" && can_run) {
        script += body;
      }
      file = fence = body = "";
      can_run = true;
    }
  }
  return script;
}

std::vector<fs::path> all_pages() {
  std::vector<fs::path> pages = files_in(source("docs"), ".md");
  pages.emplace_back(source("README.md"));
  return pages;
}

Words pages_with_commands() {
  Words names;
  for (const fs::path& page : files_in(source("docs"), ".md"))
    if (!script_of(read(page)).empty()) names.push_back(page.stem());
  return names;
}

class Manual : public testing::TestWithParam<std::string> {};

std::string python_command() { return shell_word(find_python("").value_or("").string()); }

bool has_part_or_pytest(const std::string& name) {
  if (name != "pytest") return has_part(name);
  return is_required(name) || shell(python_command() + " -c 'import pytest'").status == 0;
}

Ran run_page(const std::string& page) {
  return shell("python() { " + python_command() + " \"$@\"; }\n" + page_prelude +
               script_of(read(source(page)), has_part_or_pytest));
}

TEST_P(Manual, ItsCommandsWork) {
  if (is_sanitized) GTEST_SKIP() << "the commands have tests of their own under the sanitizers";
  const Ran ran = run_page("docs/" + GetParam() + ".md");
  EXPECT_EQ(ran.status, 0) << ran;
}

TEST(Docs, TheReadmeGoesFromAnEmptyFolderToATimeWithPyTorch) {
  SKIP_WITHOUT("torch");
  const Ran ran = run_page("README.md");
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_CONTAINS(ran.out, "512x1024");
  EXPECT_LT(split(script_of(read(source("README.md"))), '\n').size(), 15U);
}

INSTANTIATE_TEST_SUITE_P(Docs, Manual, testing::ValuesIn(pages_with_commands()),
                         [](const auto& page) {
                           std::string name = page.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(Docs, ACommandThatShouldFailAndDoesNotIsNoticed) {
  EXPECT_EQ(shell(page_prelude + script_of("```sh\n! true\necho on\n```\n")).status, 1);
}

TEST(Docs, LinksLeadToFiles) {
  for (const fs::path& page : all_pages()) {
    const std::string text = read(page);
    for (std::size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
      const std::string target = text.substr(at + 2, text.find_first_of(")#", at) - at - 2);
      const bool is_path = target.find_first_of(": ,") == std::string::npos;
      EXPECT_TRUE(!is_path || fs::exists(page.parent_path() / target)) << page << ": " << target;
    }
  }
}

TEST(Docs, TheTableIsThatOfThePublishedReport) {
  const Ran ran =
      shell("kjudge report " + shell_word(source("results/headline.json")) + " -f markdown");
  EXPECT_TRUE(ran.out == read(source("results/headline.md")))
      << "docs/results.md says how to remake it";
}

TEST(Docs, TheReadmeListsEveryPage) {
  const std::string readme = read(source("README.md"));
  for (const fs::path& page : files_in(source("docs"), ".md"))
    EXPECT_CONTAINS(readme, "(docs/" + page.filename().string() + ")");
}

}  // namespace
}  // namespace kj::test
