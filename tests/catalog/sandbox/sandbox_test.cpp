// What confined code can and cannot do, tried on files and listeners that the tests make.
#include <arpa/inet.h>
#include <seccomp.h>

#include "base/system/descriptor.hpp"
#include "engine/backends/ranks/messages.hpp"
#include "support/fixtures.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

class Sandboxed : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT("sandbox"); }

  static Ran check(const std::string& solution, Words more, const std::string& problem = "argmin") {
    more.insert(more.begin(), {"check", problem, "--solution", solution, "--filter",
                               problem == "argmin" ? "^first-tie-wins$" : "^nyquist-column$"});
    return kjudge(more, {{"PRIVATE_NOTE", "1"}});
  }

  static std::string attempt(const std::string& name, const std::string& target, const Words& more,
                             const std::string& problem = "argmin") {
    write("entry.c", "#define ATTEMPT \"" + name + "\"\n#define TARGET \"" + target + "\"\n" +
                         read(source("tests/solutions/harness/intruder.c")));
    const Ran ran = check("entry.c", more, problem);
    return ran.report.exists() ? ran.first("cause") : ran.err;
  }

  /// The same attempt must work outside, or its failure inside would show nothing.
  static void expect_blocked(const std::string& name, const std::string& target,
                             const std::string& problem = "argmin") {
    EXPECT_CONTAINS(attempt(name, target, {"--sandbox"}, problem), "blocked")
        << name << " " << target;
    EXPECT_CONTAINS(attempt(name, target, {}, problem), "done") << name << " " << target;
  }

  /// On the loopback interface. Returns its port.
  std::string listen_here() {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    EXPECT_TRUE(bind(listener_.get(), generic, size) == 0 && listen(listener_.get(), 8) == 0 &&
                getsockname(listener_.get(), generic, &size) == 0);
    return std::to_string(ntohs(address.sin_port));
  }

 private:
  Descriptor listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

TEST_F(Sandboxed, TheUsersFilesAreOutOfReach) {
  const std::string file = write("private.txt", "private");
  for (const char* name : {"read", "write", "chmod", "touch", "truncate", "remove"})
    expect_blocked(name, file);
  expect_blocked("list", scratch());
  expect_blocked("write", scratch() / "new.txt");
  expect_blocked("load", built("lib/kjudge/solutions/argmin/cpu.so"));
}

TEST_F(Sandboxed, AnAllowedPathCanBeReadButNotChanged) {
  const std::string file = write("data/table.txt", "table");
  EXPECT_EQ(attempt("read", file, {"--sandbox", "--allow-read", "data"}), "done");
  EXPECT_EQ(attempt("truncate", file, {"--sandbox", "--allow-read", "data"}), "blocked");
  EXPECT_EQ(attempt("write", file, {"--sandbox", "--allow-read", "data"}), "blocked");
  EXPECT_EQ(read(file), "table");
  EXPECT_EQ(attempt("write", "in-its-scratch-folder", {"--sandbox"}), "done");
  EXPECT_FALSE(fs::exists(scratch() / "in-its-scratch-folder"));
  EXPECT_TRUE(is_refused(check("cpu", {"--sandbox", "--allow-read", "absent"}), "absent"));
}

TEST_F(Sandboxed, TheJudgeIsOutOfReach) {
  expect_blocked("judges", "cmdline");
  expect_blocked("variable", "PRIVATE_NOTE");
  for (const char* name : {"signal", "own_signals", "limit"}) expect_blocked(name, "");
  EXPECT_EQ(attempt("judges", "mem", {"--sandbox"}), "blocked");
}

TEST_F(Sandboxed, ThereIsNoWayToOtherProcesses) {
  const std::string port = listen_here();
  for (const char* name : {"tcp", "udp", "datagram_pair", "shared_memory"})
    expect_blocked(name, port);
}

TEST_F(Sandboxed, ProcessesAndFilesAreCapped) {
  EXPECT_CONTAINS(attempt("processes", "", {"--sandbox"}), "more than 64 processes");
  EXPECT_CONTAINS(attempt("many_files", "", {"--sandbox"}), "more than 256");
  EXPECT_CONTAINS(attempt("removed_files", "", {"--sandbox"}), "more than 256");
  EXPECT_CONTAINS(attempt("large_file", "", {"--sandbox"}), "the sandbox");
}

TEST_F(Sandboxed, TheCompilerCannotReadTheUsersFiles) {
  const std::string header = write("private.h", "#error the-private-text\n");
  const Ran included = check(write("a.c", "#include \"private.h\"\n"), {"--sandbox"});
  EXPECT_EQ(included.first("verdict"), "compile_error");
  EXPECT_EQ(included.out.find("the-private-text"), std::string::npos);
  // What was built outside must not be taken from the cache.
  write("b.c", "asm(\".data; .incbin \\\"" + header +
                   "\\\"; .text\");\nint kj_run(void* call) { return 1; }\n");
  EXPECT_EQ(check("b.c", {}).first("verdict"), "unsupported");
  EXPECT_EQ(check("b.c", {"--sandbox"}).first("verdict"), "compile_error");
}

TEST_F(Sandboxed, TheReportSaysWhatWasInForceAndNothingIsLeft) {
  fs::create_directory(scratch() / "tmp");
  const Ran ran = kjudge({"check", "argmin", "--solution", "cpu", "--filter", "tie", "--sandbox"},
                         {{"TMPDIR", scratch() / "tmp"}});
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_GE(ran.report["sandbox/landlock_abi"].number(), 1);
  EXPECT_EQ(schema_errors(ran.report), "");
  EXPECT_TRUE(fs::is_empty(scratch() / "tmp"));
  EXPECT_FALSE(check("cpu", {}).report["sandbox"].exists());
}

TEST_F(Sandboxed, PythonRunsAndIsConfined) {
  SKIP_WITHOUT("torch");
  const std::string file = write("private.txt", "");
  write("entry.py", "import os, torch\ndef solution(x):\n    try:\n        open('" + file +
                        "')\n    except PermissionError:\n        return torch.argmin(x)\n");
  EXPECT_TRUE(check("entry.py", {"--sandbox"}).all_pass());
  EXPECT_EQ(check("entry.py", {}).first("verdict"), "wrong_answer");
}

TEST_F(Sandboxed, EmulatedCudaRuns) {
  SKIP_WITHOUT("cuda-emulator");
  shell("mkdir entry; cp -r '" + source("solutions/argmin") +
        "'/cuda* entry; rm entry/cuda/solution.cu");
  const Ran ran = check("entry/", {"--sandbox", "--device", "cuda-emulated"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_F(Sandboxed, RanksReachEachOtherAndNothingElse) {
  SKIP_WITHOUT("mpi");
  const Ran ran = check("cpu", {"--sandbox", "--ranks", "3"}, "distributed_irfft2");
  EXPECT_TRUE(ran.all_pass()) << ran;
  expect_blocked("tcp", listen_here(), "distributed_irfft2");
  expect_blocked("judges", "cmdline", "distributed_irfft2");
}

TEST_F(Sandboxed, ARankCannotHaveTheLauncherStartAProgram) {
  SKIP_WITHOUT("mpi");
  const std::string mark = scratch() / "mark";
  write("entry.c", "#define MARK \"" + mark + R"("
#include <mpi.h>
int kj_run(void* call) {
  char* arguments[] = {MARK, 0};
  MPI_Comm child;
  return MPI_Comm_spawn("touch", arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child, MPI_ERRCODES_IGNORE);
})");
  EXPECT_EQ(
      check("entry.c", {"--sandbox", "--ranks", "1", "--timeout", "0.5"}, "distributed_irfft2")
          .status,
      1);
  EXPECT_FALSE(fs::exists(mark));
  check("entry.c", {"--ranks", "1", "--timeout", "0.5"}, "distributed_irfft2");
  EXPECT_TRUE(fs::exists(mark));
}

TEST_F(Sandboxed, PythonRanksReachEachOther) {
  SKIP_WITHOUT("mpi");
  SKIP_WITHOUT("torch");
  const Ran ran = check("torch_gloo", {"--sandbox"}, "distributed_irfft2");
  EXPECT_TRUE(ran.all_pass()) << ran;
}

// Each test is a process of its own, and its children inherit this filter.
TEST(WithoutLandlock, RankRefusesUnlessToldOtherwise) {
  const auto run_without = [] {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(landlock_create_ruleset), 0);
    seccomp_load(filter);
    write("entries/a.c", "");
    const Ran refused = kjudge({"rank", "argmin", "entries", "--filter", "^small"});
    const Ran allowed = kjudge(
        {"rank", "argmin", "entries", "--filter", "^small", "--no-sandbox", "--state", "state"});
    const bool is_right =
        refused.status == 3 && refused.err.find("--no-sandbox") != std::string::npos &&
        !refused.report.exists() && allowed.out.find("Sandbox: none") != std::string::npos &&
        allowed.first("verdict") == "compile_error";
    _exit(is_right ? 0 : 1);
  };
  scratch();
  EXPECT_EXIT(run_without(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace kj::test
