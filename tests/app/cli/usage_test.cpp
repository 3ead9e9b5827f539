// Help, names, options, the terminal, and run.sh's own decisions.
#include "base/system/files.hpp"
#include "model/reports/result.hpp"
#include "support/fixtures.hpp"

namespace kj::test {
namespace {

TEST(Usage, EveryCommandHasHelpWithAnExample) {
  const std::string overview = kjudge({"--help"}).out;
  for (const std::string command :
       {"list", "describe", "check", "run", "new", "profile", "doctor"}) {
    EXPECT_CONTAINS(overview, "\n  " + command + " ");
    const Ran ran = kjudge({command, "--help"});
    EXPECT_EQ(ran.status, 0);
    EXPECT_CONTAINS(ran.out, "Example:\n  kjudge " + command);
  }
}

TEST(Usage, ListAndDescribe) {
  const std::string listed = kjudge({"list"}).out;
  for (const char* word : {"argmin", "baseline, cpu", "torch_eager (peer)", "4096x4096-dim1"})
    EXPECT_CONTAINS(listed, word);
  EXPECT_CONTAINS(kjudge({"list", "argmin"}).out, "first-nan-wins");
  EXPECT_EQ(kjudge({"describe", "argmin"}).out, read(source("problems/argmin/README.md")));
}

TEST(Usage, MistakesAreRefusedWithTheNearestName) {
  write("mine.cpp", "");
  write("notes.txt", "");
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"chekc"}, "did you mean 'check'?"},
      {{"describe", "agrmin"}, "did you mean 'argmin'?"},
      {{"describe"}, "name one problem"},
      {{"check", "argmin", "--solution", "basline"}, "did you mean 'baseline'?"},
      {{"check", "argmin", "--solution", "mien.cpp"}, "did you mean 'mine.cpp'?"},
      {{"check", "argmin", "--solution", "notes.txt"}, "must be a .cpp"},
      {{"check", "--solution", "mine.cpp"}, "name the one problem"},
      {{"check", "argmin", "--thread", "2"}, "did you mean '--threads'?"},
      {{"check", "argmin", "--threads", "0"}, "--threads takes a whole number from 1"},
      {{"check", "argmin", "--threads", "1,x"}, "not 'x'"},
      {{"check", "argmin", "--seed", "9007199254740992"}, "--seed takes"},
      {{"check", "argmin", "--seed", "1", "--seed", "2"}, "more than once"},
      {{"check", "argmin", "--timeout", "nan"}, "--timeout takes"},
      {{"check", "argmin", "--suite", "ful"}, "did you mean 'full'?"},
      {{"check", "argmin", "--cpus", "1023"}, "CPU 1023"},
      {{"check", "argmin", "--filter", "("}, "not a valid regular expression"},
      {{"check", "argmin", "--filter", "first-tie-win5"}, "did you mean 'first-tie-wins'?"},
      {{"check", "argmin", "--require", "troch"}, "did you mean 'torch'?"},
      {{"check", "argmin", "--python", "./absent"}, "no Python interpreter"},
      {{"check", "argmin", "--json", "notes.txt/report.json"}, "cannot write it"},
      {{"check", "argmin", "--solution", "mine.cpp", "--json", "mine.cpp"},
       "would overwrite an input"},
      {{"check", "--case", "absent.json"}, "absent.json: cannot read it"},
  };
  for (const auto& [arguments, cause] : mistakes) EXPECT_TRUE(is_refused(kjudge(arguments), cause));
}

TEST(Usage, NewLeavesAnExistingFileAlone) {
  write("argmin.cpp", "my work");
  EXPECT_TRUE(is_refused(kjudge({"new", "argmin"}), "already exists"));
  EXPECT_EQ(read(scratch() / "argmin.cpp"), "my work");
}

TEST(Usage, ASeedRepeatsTheRandomCasesAndRunsDrawTheirOwn) {
  const auto hash = [](Words more) {
    more.insert(more.begin(),
                {"check", "argmin", "--solution", "baseline", "--filter", "^random-[123]$"});
    std::string hashes;
    for (const Node& result : kjudge(more).results()) hashes += result["case_hash"].text();
    return hashes;
  };
  EXPECT_EQ(hash({"--seed", "7"}), hash({"--seed", "7", "--random-cases", "5"}));
  const std::string unseeded =
      "kjudge check argmin --solution baseline --filter ^random-1$ | head -1";
  EXPECT_NE(shell(unseeded).out, shell(unseeded).out);
}

TEST(Usage, EachThreadCountHasItsOwnResult) {
  const Ran ran =
      kjudge({"check", "--case", vectors({5}), "--solution", "cpu", "--threads", "1,3"});
  EXPECT_EQ(ran.first("threads"), "1");
  EXPECT_EQ(ran.report["results/1/threads"].text(), "3");
}

TEST(Usage, ColourOnlyOnATerminalWithoutNoColor) {
  SKIP_UNLESS("tools", shell("command -v script").status == 0);
  const std::string command = "kjudge check --solution baseline --case " + vectors({5});
  const auto has_escapes = [](const Ran& ran) {
    EXPECT_CONTAINS(ran.out, "1 passed");
    return (ran.out + ran.err).find('\x1b') != std::string::npos;
  };
  EXPECT_TRUE(has_escapes(shell("TERM=xterm NO_COLOR= script -qc '" + command + "' /dev/null")));
  EXPECT_FALSE(has_escapes(shell("TERM=xterm NO_COLOR=1 script -qc '" + command + "' /dev/null")));
  EXPECT_FALSE(has_escapes(shell("TERM=xterm NO_COLOR= " + command)));
}

// Stand-ins for the machine's tools, which only note how they were called.
Ran run_sh(const std::string& user, const std::string& arguments) {
  const auto tool = [](const std::string& name, const std::string& body) {
    fs::permissions(write("bin/" + name, "#!/bin/sh\n" + body + "\n"), fs::perms::owner_all);
  };
  tool(
      "dpkg-query",
      R"(for name; do [ "$name" = libhwy-dev ] || [ "$name" = libgtest-dev ] || echo "installed $name"; done)");
  tool("id", "echo " + user);
  tool("sudo", R"(echo sudo >>calls; exec "$@")");
  tool("apt-get", R"(echo "apt-get $*" >>calls)");
  tool("cmake", R"(echo "cmake $*" >>calls)");
  return shell("rm -f calls; PATH=$PWD/bin:$PATH KJUDGE_BUILD_DIR=$PWD/build '" + source("run.sh") +
               "' " + arguments + "; status=$?; cat calls; exit $status");
}

TEST(RunSh, InstallsWhatIsMissingUnlessDeclined) {
  const Ran as_root = run_sh("0", "build");
  EXPECT_EQ(as_root.status, 0) << as_root;
  EXPECT_CONTAINS(as_root.err, "these packages are missing: libhwy-dev\n");
  EXPECT_CONTAINS(as_root.out, "--no-install-recommends libhwy-dev\ncmake");
  EXPECT_EQ(as_root.out.find("sudo"), std::string::npos);
  EXPECT_CONTAINS(run_sh("1000", "build").out, "sudo\napt-get install");

  EXPECT_CONTAINS(as_root.out, "-DKJUDGE_TESTS=OFF");
  EXPECT_CONTAINS(run_sh("0", "--no-install test").err, "missing: libhwy-dev libgtest-dev\n");

  const Ran declined = run_sh("0", "--no-install build");
  EXPECT_EQ(declined.status, 3);
  EXPECT_EQ(declined.out, "");
  EXPECT_CONTAINS(declined.err, "apt-get install libhwy-dev");
}

}  // namespace
}  // namespace kj::test
