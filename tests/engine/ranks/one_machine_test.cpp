// Ranks on one machine, through the command line.
#include "base/system/text.hpp"
#include "engine/ranks/support.hpp"
#include "sdk/affinity.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

Ran check_zeros(const std::string& fault, const std::string& cases, const Words& more = {}) {
  Words arguments{"check", "--case", cases, "--solution", zeros()};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return kjudge(arguments, {{"FAULT", fault}});
}

// The cause of the first case's verdict. The second case must pass all the same.
std::string cause_of(const std::string& fault, const std::string& verdict, const Words& more = {}) {
  const Ran ran = check_zeros(fault, bad_then_good(), more);
  EXPECT_EQ(ran.first("verdict"), verdict) << ran;
  EXPECT_EQ(ran.report["results/1/verdict"].text(), "pass") << ran;
  EXPECT_EQ(ran.status, verdict == "unsupported" ? 0 : 1);
  return ran.first("cause");
}

TEST_F(Ranks, TwoAreTheDefaultAndACaseMayHaveItsOwn) {
  const Ran ran = check_zeros(
      "", write("cases.jsonl", zero_case("ortho") + zero_case("forward", R"(,"ranks":7)")));
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.first("ranks"), "2");
  EXPECT_EQ(ran.report["results/1/ranks"].text(), "7");
  EXPECT_EQ(ran.report["results/1/per_rank"].items().size(), 7U);
  EXPECT_EQ(schema_errors(ran.report), "");
}

TEST_F(Ranks, TheFirstWrongElementOfAnyRankIsGivenByItsGlobalPosition) {
  const Ran ran = check_zeros("wrong", bad_then_good(), {"--ranks", "3"});
  EXPECT_EQ(ran.first("cause"),
            "rank 2: 1 of 12 elements of output 0 is wrong; also wrong on rank 1");
  EXPECT_EQ(ran.first("element/index"), "[0,5]");
  EXPECT_CONTAINS(ran.first("repeat"), "--ranks 3");
  EXPECT_EQ(ran.count("pass"), 1) << ran;
}

TEST_F(Ranks, ExpectBindsEachRanksSlice) {
  // The solution and `expect` are each within the bound of 0 at [0, 4], but on opposite sides.
  std::string values = "0,0,0,0,-8e-43";
  for (int i = 5; i < 36; ++i) values += ",0";
  const std::string expect =
      R"(,"expect":[{"dtype":"float32","shape":[6,6],"values":[)" + values + "]}]";
  const Ran ran = check_zeros(
      "tiny", write("cases.jsonl", zero_case("forward", expect) + zero_case("forward")));
  EXPECT_EQ(ran.first("element/index"), "[0,4]") << ran;
  EXPECT_EQ(ran.count("pass"), 1) << ran;
}

TEST_F(Ranks, ARankSeesNothingPastItsSlice) {
  EXPECT_CONTAINS(cause_of("peek", "crash"), "just past the end of input 0");
}

TEST_F(Ranks, ACrashNamesTheRankAndNotThoseThatWaitForIt) {
  EXPECT_EQ(cause_of("crash", "crash"), "rank 1: it was killed by SIGSEGV (Segmentation fault)");
}

TEST_F(Ranks, AnAbortOrAnMpiErrorNamesTheRank) {
  EXPECT_EQ(cause_of("abort", "crash"), "rank 1: it called MPI_Abort with code 7");
  EXPECT_CONTAINS(cause_of("misuse", "crash"), "rank 1: MPI_Send failed with MPI_ERR_RANK");
}

TEST_F(Ranks, AHangSaysWhereEachRankWas) {
  const std::string cause = cause_of("hang", "timeout", {"--ranks", "3", "--timeout", "0.5"});
  EXPECT_TRUE(cause.starts_with("rank 2: it did not return")) << cause;
  EXPECT_CONTAINS(
      cause, "rank 0 had returned; rank 1 waited in MPI_Recv; rank 2 hung outside any MPI call");
}

TEST_F(Ranks, AWrongCollectiveIsNamedWhetherOrNotItHangs) {
  EXPECT_CONTAINS(cause_of("mismatch", "timeout", {"--timeout", "0.5"}),
                  "rank 0 waited in MPI_Barrier; rank 1 waited in MPI_Allreduce");
  EXPECT_CONTAINS(cause_of("extra", "violation"),
                  "rank 0 called none; rank 1 called 2, ending with MPI_Bcast");
}

TEST_F(Ranks, OneRankMayDecline) {
  EXPECT_EQ(cause_of("decline", "unsupported"), "rank 1: it declined the case");
}

TEST_F(Ranks, BytesAndMessagesToOtherRanksAreCounted) {
  const Ran ran =
      check_zeros("talk", write("cases.jsonl", zero_case("forward")), {"--ranks", "2,3"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  const auto sent = [&](int result) {
    Words figures;
    for (const Node& rank : ran.results()[result]["per_rank"].items())
      figures.push_back(rank["bytes_sent"].text() + " in " + rank["messages_sent"].text());
    return figures;
  };
  EXPECT_EQ(sent(0), (Words{"120 in 3", "120 in 3"}));
  EXPECT_EQ(sent(1), (Words{"102031 in 7", "112231 in 10", "12031 in 7"}));
}

std::string zeros_npy(int planes, int rows, int columns) {
  std::string header = "{'descr': '<c8', 'fortran_order': False, 'shape': (" +
                       std::to_string(planes) + ", " + std::to_string(rows) + ", " +
                       std::to_string(columns) + "), }";
  header.resize(117, ' ');
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + "\n" +
         std::string(std::size_t{8} * planes * rows * columns, '\0');
}

TEST_F(Ranks, TimesAreTheSlowestRanksAndTimedOutputsAreChecked) {
  const Cpus cpus = affinity();
  if (cpus.size() < 2) GTEST_SKIP() << "this machine has one CPU";
  write("x.npy", zeros_npy(16, 128, 129));
  const std::string cases =
      write("cases.jsonl", zero_case("forward") + R"({"problem":"distributed_irfft2","ranks":3,
        "attrs":{"norm":"forward"},"inputs":[{"file":"x.npy"}]})");
  const Ran ran = kjudge({"run", "--case", cases, "--solution", zeros(), "--ranks", "1,3", "--cpus",
                          std::to_string(cpus[0]) + "," + std::to_string(cpus[1]), "--workers", "2",
                          "--rounds", "2", "--cache", "warm", "--time-partial"},
                         {{"FAULT", "timed"}});
  const std::vector<Node> results = ran.results();
  ASSERT_EQ(results.size(), 3U) << ran;
  EXPECT_EQ(schema_errors(ran.report), "");
  EXPECT_EQ(results[0]["threads"].text(), "2");
  EXPECT_FALSE(results[0]["time/oversubscribed"].exists());
  EXPECT_EQ(results[1]["threads"].text(), "1");
  EXPECT_EQ(results[1]["time/oversubscribed"].text(), "true");
  EXPECT_EQ(results[1]["time/clock"].text(), "ranks");
  EXPECT_GE(results[1]["time/median_s"].number(), 0.02);  // The last rank sleeps that long.
  EXPECT_CONTAINS(results[2]["cause"].text(), "while it was timed: rank 2: ");
  EXPECT_CONTAINS(results[2]["cause"].text(), "spot-checked");
  // One rank of two threads and three of one have the same two cores.
  EXPECT_TRUE(results[1]["roofline"].exists());
  for (const Node& ceilings : ran.report["machine/ceilings"].items())
    EXPECT_EQ(ceilings["threads"].text(), "2");
  for (const char* heading : {"scaling", "efficiency", "sent/rank", "messages", "oversubscribed"})
    EXPECT_CONTAINS(ran.out, heading);
}

TEST_F(Ranks, PythonGetsTheDefaultGroupAndItsHangsAreNamed) {
  SKIP_WITHOUT("torch");
  const Ran ran =
      kjudge({"check", "--case", write("cases.jsonl", zero_case("ortho") + zero_case("forward")),
              "--solution", source("tests/solutions/ranks/zeros_gloo.py"), "--timeout", "1"});
  EXPECT_EQ(ran.first("verdict"), "pass") << ran;
  EXPECT_FALSE(ran.report["results/0/per_rank/0/bytes_sent"].exists());
  EXPECT_CONTAINS(ran.report["results/1/cause"].text(),
                  "rank 0 waited in torch.distributed.all_reduce; rank 1 hung");
}

TEST_F(Ranks, NothingOutlivesAJudgeThatIsKilled) {
  const Ran ran = shell(shell_functions +
                        ("FAULT=hang kjudge check --case " + bad_then_good() +
                         " --timeout 100 --solution " + shell_word(zeros())) +
                        R"sh( >log &
await test -e hung-1 || exit 1
alive '^kjudge-rank$' | wc -l
ls $(cat hung-1) | sort -u | wc -l
kill -9 $!
await none_alive 'kj|mpirun|mpiexec|orte' || alive .
ls $(cat hung-1) 2>/dev/null
ls tmp
)sh");
  EXPECT_EQ(ran.out, "2\n2\n") << ran;
}

TEST_F(Ranks, ABuildWithoutMpiSaysSo) {
  // Such a build differs in having no extension for it.
  const Ran ran =
      shell("cp -r " + shell_word(built("bin")) + " .; cp -rs " + shell_word(built("lib")) +
            " .; rm lib/kjudge/extensions/mpi.so; bin/kjudge check --solution baseline --ranks 2 "
            "--case " +
            bad_then_good() + "; echo $?; bin/kjudge check argmin --require mpi; echo $?");
  EXPECT_CONTAINS(ran.out, "2 skipped  kjudge was built without Open MPI");
  EXPECT_CONTAINS(ran.out, "3\n3\n");
  EXPECT_CONTAINS(ran.err, "mpi is required, but kjudge was built without Open MPI");
}

TEST(RankOptions, BadOnesAreRefused) {
  const auto complaint = [](const Words& options) {
    Words arguments{"check", "distributed_irfft2"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    const Ran ran = kjudge(arguments);
    EXPECT_EQ(ran.status, 2) << ran;
    return ran.err;
  };
  EXPECT_CONTAINS(complaint({"--ranks", "0"}), "--ranks");
  EXPECT_CONTAINS(complaint({"--hostfile", "absent"}), "absent");
  EXPECT_CONTAINS(complaint({"--hostfile", write("empty", "\n")}), "names no host");
  EXPECT_CONTAINS(complaint({"--launcher", "./absent -n {ranks}"}),
                  "does not start with a program");
  EXPECT_CONTAINS(complaint({"--launcher", "true", "--cpus", std::to_string(affinity()[0])}),
                  "--cpus is for one machine");
}

}  // namespace
}  // namespace kj::test
