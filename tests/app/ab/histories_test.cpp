// Pull requests through the real gate, each with its right verdict. What is slower here sleeps for
// many times as long as the other side takes, so that no test depends on the machine's speed.
#include "app/contest/support.hpp"
#include "base/system/text.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

enum class Kind : std::uint8_t { cpp, python };

struct History {
  std::string name;
  Kind kind;
  std::string request;  ///< A script. `base` commits the base; what follows is the request.
  int status;
  std::string said;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
void PrintTo(const History& history, std::ostream* out) { *out << history.name; }

const std::string prologue = R"sh(set -e
unset "${!GITHUB_@}" "${!CI_@}"
export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.invalid
export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.invalid KJUDGE_CACHE=$PWD/cache
export GATE_KJUDGE=kjudge GATE_OUTPUT=$PWD/out GITHUB_STEP_SUMMARY=$PWD/summary.md
export GATE_ARGUMENTS='--rounds 3 --threads 1 --random-cases 0' GATE_THRESHOLD=100% up=$PWD
commit() { git add -A; git commit -q --allow-empty -m "${1:-A change}"; }
base() { commit base; export GATE_BASE=$(git rev-parse HEAD); git checkout -qb request; }
project() { echo "{\"problems\": [\".\"], \"solutions\": [$1]}" >kjudge.json; }
git init -q -b main 'my library'; cd 'my library'; printf '*.so\n' >.gitignore; echo Kernels >README.md
)sh";

const std::string cpp_start = R"sh(cp ../fast.cpp kernel.cpp; cp ../cases.jsonl .
project '{"problem": "argmin", "file": "kernel.cpp"}'
GATE_ARGUMENTS+=' --case cases.jsonl'
built() { project '{"problem": "argmin", "name": "lib", "file": "lib.so", "build": "'"$1"'"}'; }
build='c++ -O2 -shared -fPIC -I$KJUDGE_PREFIX/include'
# The solution calls a library of the repository's, which sleeps for PAUSE.
with_library() {
  echo 'extern "C" int usleep(unsigned); extern "C" void rest() { if (PAUSE) usleep(PAUSE); }' >rest.cpp
  echo '#define PAUSE 0' >pause.h
  sed -i '1a extern "C" void rest();' kernel.cpp; sed -i 's/return KJ_OK/rest(); &/' kernel.cpp
  built "$build -include pause.h rest.cpp -o librest.so && $build kernel.cpp -o lib.so $1"
}
slow_library() { echo '#define PAUSE 20000' >pause.h; }
)sh";

const std::string python_start =
    R"sh(cp ../squares.py .; mkdir kernels mylib; cp ../library.py mylib/__init__.py
printf 'import numpy\nfrom mylib import squares\ndef solution(x): return squares(x)\n' >kernels/mine.py
project '{"problem": "squares", "file": "kernels/mine.py"}'
GATE_ARGUMENTS+=' --filter ^rows$'
slow() { sed -i 's/PAUSE = 0/PAUSE = 0.02/' "${1:-mylib/__init__.py}"; }
)sh";

// Main slows the kernel down after the request has forked, and the request mends a comment.
const std::string others_slowdown = R"sh(base; echo '// a comment' >other.cpp; commit
git checkout -q main; cp ../slow.cpp kernel.cpp; commit; git checkout -q --detach
)sh";

std::vector<History> cpp_histories() {
  const Kind cpp = Kind::cpp;
  return {
      {"slower", cpp, "base; cp ../slow.cpp kernel.cpp", 1, "1 slower"},
      {"faster", cpp, "cp ../slow.cpp kernel.cpp; base; cp ../fast.cpp kernel.cpp", 0, "1 faster"},
      {"other_code_as_fast", cpp,
       "cp ../slow.cpp kernel.cpp; base; sed -i s/20000/20001/ kernel.cpp; GATE_THRESHOLD=400%", 0,
       "1 same"},
      {"wrong", cpp, "base; cp ../wrong.cpp kernel.cpp", 1, "1 newly failing"},
      {"mended", cpp, "cp ../wrong.cpp kernel.cpp; base; cp ../fast.cpp kernel.cpp", 0, "1 fixed"},
      {"does_not_compile", cpp, "base; echo broken >kernel.cpp", 1, "1 newly failing"},
      {"removed", cpp, "base; project ''", 1, "1 removed"},
      {"docs_alone", cpp, "built 'sleep 600'; base; echo More >>README.md", 0,
       "only documentation changed"},
      {"a_doc_that_is_code", cpp,
       "cp kernel.cpp body.md; echo '#include \"body.md\"' >kernel.cpp; base; cp ../slow.cpp "
       "body.md",
       1, "1 slower"},
      {"a_comment", cpp, "base; sed -i '1i // a comment' kernel.cpp; export GATE_BUDGET=0.001", 0,
       "so it was not timed"},
      {"another_file", cpp,
       "built \"$build -g $(echo '\\\"$PWD/kernel.cpp\\\"') -o lib.so\"; echo 'const char* file "
       "= __FILE__;' >>kernel.cpp; base; echo 'int x;' >other.cpp",
       0, "so it was not timed"},
      {"no_measurement", cpp, "base; cp ../slow.cpp kernel.cpp; export GATE_BUDGET=0.001", 3,
       "after 0 measurements; --budget"},
      {"a_long_build_spends_no_budget", cpp,
       "built \"sleep 8; $build kernel.cpp -o lib.so\"; base; cp ../slow.cpp kernel.cpp; export "
       "GATE_BUDGET=15",
       1, "1 slower"},
      {"no_timed_case", cpp,
       "base; cp ../slow.cpp kernel.cpp; GATE_ARGUMENTS='--filter ^rows-of-17$'", 3,
       "no timed case was chosen"},
      {"both_decline", cpp, "cp ../fussy.cpp kernel.cpp; base; echo 'int x = 1;' >>kernel.cpp", 3,
       "nothing was timed"},
      {"too_large", cpp,
       R"(sed -i s/argmin/distributed_irfft2/ kjudge.json; GATE_ARGUMENTS+=' --ranks 1'
echo '{"problem": "distributed_irfft2", "inputs": [{"dtype": "complex128", "shape": [4096, 1024, 1025]}]}' >cases.jsonl
base; cp ../slow.cpp kernel.cpp)",
       3, "neither side ran it: the case needs"},
      {"a_full_disk", cpp,
       "built \"$build kernel.cpp -o lib.so && cat *.log >/dev/full\"; touch a.log; base; echo "
       "text >a.log",
       3, "No space left on device"},
      {"a_slower_library", cpp,
       "with_library '-L. -lrest -Wl,-rpath,\\\"$PWD\\\"'; base; slow_library", 1, "1 slower"},
      {"a_library_on_the_search_path", cpp,
       "with_library '-L. -lrest'; base; slow_library; c++ -shared -fPIC -include pause.h "
       "rest.cpp -o librest.so; export LD_LIBRARY_PATH=$PWD",
       1, "1 slower"},
      {"a_library_of_the_work_tree", cpp,
       "with_library \"'$PWD/librest.so'\"; base; slow_library; c++ -shared -fPIC -include "
       "pause.h rest.cpp -o librest.so",
       3, "librest.so, which is not its commit's copy"},
      {"a_header_on_the_search_path", cpp,
       "mkdir inc; cp kernel.cpp inc/body.h; echo '#include <body.h>' >kernel.cpp; base; cp "
       "../slow.cpp inc/body.h; export CPATH=$PWD/inc",
       1, "1 slower"},
      {"a_file_that_it_reads", cpp,
       R"(sed -i '1i #include <stdio.h>' kernel.cpp; echo 0 >pause.txt
sed -i 's/return KJ_OK/static int pause = -1; if (pause < 0) fscanf(fopen("pause.txt", "r"), "%d", \&pause); if (pause) usleep(pause); &/' kernel.cpp
base; echo 20000 >pause.txt)",
       1, "1 slower"},
      {"a_broken_project_file", cpp, "base; echo '{' >kjudge.json", 1, "invalid JSON"},
      {"a_mended_project_file", cpp,
       "mv kjudge.json ..; echo '{' >kjudge.json; base; mv ../kjudge.json .", 0, "1 same"},
      {"a_mended_project_file_and_a_slowdown", cpp,
       "mv kjudge.json ..; echo '{' >kjudge.json; base; mv ../kjudge.json .; cp ../slow.cpp "
       "kernel.cpp",
       1, "1 slower"},
      {"a_mended_project_file_and_a_new_wrong_solution", cpp,
       "mv kjudge.json kernel.cpp ..; echo '{' >kjudge.json; base; mv ../kjudge.json .; cp "
       "../wrong.cpp kernel.cpp",
       1, "added and failing"},
      {"a_broken_problem", cpp,
       "mkdir own; echo '#error broken' >own/problem.cpp; mv own ..; base; mv ../own .", 1,
       "problem own does not compile"},
      {"a_merge_commit", cpp, others_slowdown + "git merge -q --no-ff --no-edit request", 0,
       "the base is its first parent"},
      {"a_shallow_merge_commit", cpp,
       others_slowdown +
           R"sh(git merge -q --no-ff request -m "Merge $(git rev-parse request) into $(git rev-parse main)"
git branch pull; git config uploadpack.allowAnySHA1InWant true
git clone -q --depth 1 -b pull "file://$PWD" ../runner; cd ../runner)sh",
       0, "the base is its first parent"},
      {"a_merge_commit_that_is_slower", cpp,
       "base; cp ../slow.cpp kernel.cpp; commit; git checkout -q main; touch other.cpp; commit; "
       "git checkout -q --detach; git merge -q --no-ff --no-edit request",
       1, "1 slower"},
      {"main_merged_into_the_request", cpp,
       "base; cp ../slow.cpp kernel.cpp; commit; git checkout -q main; touch other.cpp; commit; "
       "git checkout -q --detach request; git merge -q --no-edit main",
       1, "1 slower"},
      {"a_push_that_ends_in_a_merge", cpp,
       others_slowdown + "git checkout -q main; git merge -q --no-ff --no-edit request; export "
                         "GITHUB_EVENT_NAME=push",
       1, "1 slower"}};
}

std::vector<History> python_histories() {
  const Kind python = Kind::python;
  return {
      {"own_package", python, "base; slow", 1, "1 slower"},
      {"own_package_on_pythonpath", python,
       "mkdir lib; mv mylib lib; base; slow lib/mylib/__init__.py; export PYTHONPATH=$PWD/lib", 1,
       "1 slower"},
      {"own_package_in_src", python, "mkdir src; mv mylib src; base; slow src/mylib/__init__.py", 1,
       "1 slower"},
      {"editable_install", python,
       "mv mylib code; base; slow code/__init__.py; export PYTHONPATH=$up/editable "
       "MAPPED=$PWD/code",
       1, "1 slower"},
      {"plain_install", python,
       "base; slow; mkdir ../site-packages; cp -r mylib ../site-packages; export "
       "PYTHONPATH=$up/site-packages",
       1, "1 slower"},
      {"imported_in_the_call", python,
       "printf 'import numpy\\ndef solution(x):\\n import mylib\\n return mylib.squares(x)\\n' "
       ">kernels/mine.py; base; slow",
       1, "1 slower"},
      {"loaded_from_the_work_tree", python,
       "printf 'import numpy, runpy\\nsolution = runpy.run_path(\"%s\")[\"squares\"]\\n' "
       "\"$PWD/mylib/__init__.py\" >kernels/mine.py; base; slow",
       3, "which is not its commit's copy"},
      {"a_file_that_it_opens", python,
       "echo 0 >pause; sed -i 's/PAUSE = 0/PAUSE = float(open(\"pau\" + \"se\").read())/' "
       "mylib/__init__.py; base; echo 0.02 >pause",
       1, "1 slower"},
      {"a_module_that_it_does_not_load", python,
       "touch mylib/other.py; base; echo 'x = 1' >mylib/other.py; export GATE_BUDGET=0.001", 0,
       "so it was not timed"},
      {"a_missing_package_on_both_sides", python,
       "sed -i '1i import no_such_package' kernels/mine.py; base; slow", 3,
       "has no package no_such_package"},
      {"a_new_missing_package", python, "base; sed -i '1i import no_such_package' kernels/mine.py",
       1, "1 newly failing"},
      {"a_broken_problem", python, "base; echo 'def (' >>squares.py", 1, "SyntaxError"},
      {"a_problem_that_is_one_no_longer", python, "base; sed -i s/CASES/CASE/ squares.py", 1,
       "unknown problem 'squares'"},
      {"a_reference_that_raises_on_data", python,
       "base; sed -i 's/^    return/    assert x.min() > 0; return/' squares.py", 1,
       "AssertionError"},
      {"a_reference_that_is_now_wrong", python, "base; sed -i 's/sum(1)/mean(1)/' squares.py", 1,
       "on the new commit's problem"},
      {"a_mended_problem", python, "echo 'def (' >>squares.py; base; cp ../squares.py .", 0,
       "1 fixed"},
      {"a_mended_problem_and_a_slowdown", python,
       "echo 'def (' >>squares.py; base; cp ../squares.py .; slow", 1, "1 slower"},
      {"a_new_problem", python,
       "base; cp squares.py more.py; project '{\"problem\": \"squares\", \"file\": "
       "\"kernels/mine.py\"}, {\"problem\": \"more\", \"file\": \"kernels/mine.py\"}'",
       0, "2 added"},
      {"a_new_problem_with_a_wrong_solution", python,
       "base; sed 's/sum(1)/mean(1)/' squares.py >more.py; project '{\"problem\": \"squares\", "
       "\"file\": \"kernels/mine.py\"}, {\"problem\": \"more\", \"file\": \"kernels/mine.py\"}'",
       1, "wrong_answer"},
      {"a_new_solution_that_is_skipped", python,
       "base; echo 'import no_such_package' >kernels/more.py; project '{\"problem\": "
       "\"squares\", \"file\": \"kernels/mine.py\"}, {\"problem\": \"squares\", \"file\": "
       "\"kernels/more.py\"}'",
       3, "it passed no case"}};
}

void write_materials() {
  write(
      "cases.jsonl",
      R"({"problem": "argmin", "name": "rows", "attrs": {"dim": 1}, "inputs": [{"dtype": "float32", "shape": [256, 1024]}]})");
  write("fast.cpp", rows_entry());
  write("slow.cpp", rows_entry(20'000));
  write("wrong.cpp", rows_entry(0, "best = 0"));
  write("fussy.cpp", rows_entry(0, "return KJ_UNSUPPORTED"));
  write("squares.py", R"(import numpy as np
TOLERANCES = {"float32": (1e-4, 1e-6)}
CASES = [{"name": "rows", "inputs": [(256, 512)]}]
def reference(x):
    return (x * x).sum(1)
)");
  write("library.py", R"(import time
PAUSE = 0
def squares(x):
    if PAUSE:
        time.sleep(PAUSE)
    return (x * x).sum(1)
)");
  // As setuptools does it, where a package's folder has another name.
  write("editable/sitecustomize.py", R"(import importlib.util, os, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "mylib":
            return importlib.util.spec_from_file_location(name, os.environ["MAPPED"] + "/__init__.py")
sys.meta_path.append(Finder)
)");
}

class Histories : public testing::TestWithParam<History> {};

TEST_P(Histories, GetTheirVerdict) {
  const History& history = GetParam();
  if (history.kind == Kind::python) {
    SKIP_WITHOUT("numpy");
  }
  write_materials();
  const Ran ran = shell(prologue + (history.kind == Kind::cpp ? cpp_start : python_start) +
                        history.request + "\n[[ -z $(git status --porcelain) ]] || commit\n" +
                        shell_word(source("scripts/gate.sh")));
  ASSERT_EQ(ran.status, history.status) << ran;
  const std::string text = read(scratch() / "out/gate.json");
  EXPECT_CONTAINS(ran.out + text, history.said);
  const Node report = Node::parse(text);
  EXPECT_EQ(schema_errors(report), "");
  const std::string verdict = Words{"pass", "fail", "", "inconclusive"}[history.status];
  const std::string word = Words{"Passed: ", "Failed: ", "", "Inconclusive: "}[history.status];
  EXPECT_EQ(report["verdict"].text(), verdict);
  EXPECT_CONTAINS(ran.out, "\n" + word);
  EXPECT_TRUE(read(scratch() / "summary.md").starts_with("## " + word));
  EXPECT_CONTAINS(read(scratch() / "out/gate.html"), "<h1>" + word);
  const std::string junit = read(scratch() / "out/gate.xml");
  EXPECT_CONTAINS(junit, R"(name="verdict" value=")" + verdict);
  EXPECT_EQ(junit.find("<failure") != std::string::npos, history.status == 1);
  EXPECT_EQ(junit.find("<error") != std::string::npos, history.status == 3);
}

const auto name_of = [](const auto& one) { return one.param.name; };
INSTANTIATE_TEST_SUITE_P(Cpp, Histories, testing::ValuesIn(cpp_histories()), name_of);
INSTANTIATE_TEST_SUITE_P(Python, Histories, testing::ValuesIn(python_histories()), name_of);

TEST(AbGit, RefusesAMistypedSolutionBesideOneThatIsThere) {
  write_materials();
  const std::string start = "rm -rf 'my library'\n" + prologue + cpp_start + "base; echo >>";
  for (const char* changed : {"README.md", "kernel.cpp"}) {
    const Ran ran =
        shell(start + changed + "; kjudge ab --git main . --solution kernel --solution kernle");
    EXPECT_TRUE(is_refused(ran, "neither commit has kernle")) << changed;
  }
}

TEST(AbGit, RecordsWhereEachSideLoadedFrom) {
  SKIP_WITHOUT("numpy");
  write_materials();
  const Ran ran = shell(prologue + python_start +
                        "base; touch other.py; PYTHONPATH=$PWD kjudge ab --git main . --filter "
                        "^rows$ --json ../report.json");
  ASSERT_EQ(ran.status, 0) << ran;
  const Node solutions = Node::parse(read(scratch() / "report.json"))["solutions"];
  EXPECT_CONTAINS(solutions["0/loaded"].text(), "-old/mylib/__init__.py");
  EXPECT_CONTAINS(solutions["1/loaded"].text(), "-new/mylib/__init__.py");
  EXPECT_CONTAINS(solutions["1/loaded"].text(), "-packages/numpy\"");
  EXPECT_CONTAINS(solutions["1/loaded"].text(), "/libc.so");
}

}  // namespace
}  // namespace kj::test
