// Compiling a user's file, and the cache.
#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "support/fixtures.hpp"

namespace kj::test {
namespace {

// Gives ANSWER, on a case where 0 is right.
void write_solution(const std::string& name, const std::string& preamble) {
  write(name, "#include <kjudge/solution.h>\n" + preamble +
                  "\nint kj_run(const kj_call* call) { *(int64_t*)call->outputs[0].data = ANSWER; "
                  "return KJ_OK; }\n");
}

Ran check(const std::string& solution, const Words& more = {}) {
  Words arguments{"check", "--case", vectors({1}), "--solution", solution};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return kjudge(arguments, {{"KJUDGE_CACHE", scratch() / "a cache"}});
}

std::string cached_objects() { return shell("stat -c '%n %i %y' 'a cache'/builds/*.so").out; }

TEST(Building, ReusesTheObjectUntilAHeaderOrFlagChanges) {
  write("my dir/answer.h", "#ifndef ANSWER\n#define ANSWER 0\n#endif\n");
  write_solution("my dir/mine.cpp", "#include \"answer.h\"");
  ASSERT_TRUE(check("my dir/mine.cpp").all_pass());
  const std::string objects = cached_objects();
  ASSERT_NE(objects, "");
  EXPECT_EQ(check("my dir/mine.cpp").first("solution"), "mine");
  EXPECT_EQ(cached_objects(), objects);

  EXPECT_EQ(check("my dir/mine.cpp", {"--flags", "-DANSWER=4 -O1"}).first("element/got"), "4");
  write("my dir/answer.h", "#define ANSWER 5\n");
  EXPECT_EQ(check("my dir/mine.cpp").first("element/got"), "5");
}

TEST(Building, RebuildsWhenALibraryChanges) {
  write_solution("mine.c", "int answer(void);\n#define ANSWER answer()");
  const Ran unlinked = check("mine.c");
  EXPECT_EQ(unlinked.first("verdict"), "compile_error");
  EXPECT_CONTAINS(unlinked.first("cause"), "undefined reference to `answer'");
  for (const std::string answer : {"1", "2"}) {
    write("answer.c", "int answer(void) { return " + answer + "; }");
    ASSERT_EQ(
        shell("mkdir -p 'my lib'; cc -fPIC -c answer.c && ar rcs 'my lib/libanswer.a' answer.o")
            .status,
        0);
    EXPECT_EQ(check("mine.c", {"--libs", "'-Lmy lib' -lanswer"}).first("element/got"), answer);
  }
}

TEST(Building, RebuildsWhenTheCompilerChanges) {
  write_solution("mine.c", "");
  for (const std::string answer : {"1", "2"}) {
    fs::permissions(write("wrapped", "#!/bin/sh\nexec cc -DANSWER=" + answer + " \"$@\"\n"),
                    fs::perms::owner_all);
    EXPECT_EQ(kjudge({"check", "--case", vectors({1}), "--solution", "mine.c"},
                     {{"CC", "./wrapped"}, {"KJUDGE_CACHE", scratch()}})
                  .first("element/got"),
              answer);
  }
}

TEST(Building, TheCompilerMayBeACommand) {
  write_solution("mine.c", "");
  const Ran ran = kjudge({"check", "--case", vectors({1}), "--solution", "mine.c"},
                         {{"CC", "env cc -DANSWER=0"}});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST(Building, ACompileErrorIsAVerdictAndTheRunGoesOn) {
  write_solution("broken.cpp", "");
  const Ran ran = check("broken.cpp", {"--solution", "baseline"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.first("verdict"), "compile_error");
  EXPECT_CONTAINS(ran.first("cause"), "broken.cpp:3:");
  EXPECT_EQ(ran.count("pass", "baseline"), 1);
}

TEST(Building, ASharedObjectLoadsAsItIsIfItHasKjRun) {
  write_solution("mine.c", "#define ANSWER 0");
  write("other.c", "int other(void) { return 0; }");
  write("text.so", "not an object");
  ASSERT_EQ(shell("cc -shared -fPIC -I'" + built("include") +
                  "' mine.c -o mine.so && cc -shared -fPIC other.c -o other.so")
                .status,
            0);
  const Ran ran = check("mine.so", {"--solution", "other.so", "--solution", "text.so"});
  EXPECT_EQ(ran.count("pass", "mine"), 1) << ran;
  EXPECT_EQ(ran.count("compile_error"), 2);
  EXPECT_CONTAINS(ran.results("other")[0]["cause"].text(), "does not export kj_run");
}

TEST(Building, SolutionsThatShareAStemAreToldApart) {
  for (const char* name : {"a/cpu.c", "b/cpu.c"}) write_solution(name, "#define ANSWER 0");
  const Ran ran = check("a/cpu.c", {"--solution", "b/cpu.c", "--solution", "cpu"});
  for (const char* name : {"a/cpu.c", "b/cpu.c", "cpu"})
    EXPECT_EQ(ran.count("pass", name), 1) << ran;
}

}  // namespace
}  // namespace kj::test
