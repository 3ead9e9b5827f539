// Ranks on several hosts, which are network namespaces: see cluster.sh.
#include "base/system/text.hpp"
#include "engine/ranks/support.hpp"
#include "support/schema.hpp"

namespace kj::test {
namespace {

// The script's kjudge writes report.json, if it gets so far.
Ran on_cluster(const std::string& script) {
  Ran ran = shell("rm -f hosts; bash " + shell_word(source("tests/engine/ranks/cluster.sh")) + " " +
                  write("script.sh", shell_functions + script));
  if (fs::exists(scratch() / "report.json"))
    ran.report = Node::parse(read(scratch() / "report.json"));
  return ran;
}

class Hosts : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT("mpi");
    SKIP_UNLESS("network-namespaces", on_cluster("true").status == 0);
  }

  // Leaves it running, with rank 1 hung on host two.
  static std::string start_hanging() {
    return "FAULT=hang kjudge check --hostfile hosts --json report.json --timeout 100 --case " +
           bad_then_good() + " --solution " + shell_word(zeros()) + R"sh( >log 2>&1 &
judge=$!
await test -e hung-1 || exit
)sh";
  }

  static constexpr const char* list_leftovers = R"sh(
await none_alive 'kj|mpirun|mpiexec|orte' || alive .
await no_files tmp /dev/shm || find tmp /dev/shm
)sh";
};

TEST_F(Hosts, EachHoldsItsOwnSlicesOfDataThatFitsOnNone) {
  write("large.json", R"({"problem":"distributed_irfft2",
    "inputs":[{"dtype":"complex64","shape":[128,128,65]}]})");
  // The case needs 48 MiB with its margin, and each host has 40.
  const Ran ran = on_cluster(R"sh(
sed 's/^MemAvailable:.*/MemAvailable: 40960 kB/' /proc/meminfo >meminfo
for enter in env "$(<enter-192.0.2.1)" "$(<enter-192.0.2.2)"; do
  $enter mount --bind meminfo /proc/meminfo
done
check="kjudge check --case large.json --solution cpu --memory-limit 1G"
$check
$check --hostfile hosts --json report.json >&2
)sh" + std::string(list_leftovers) +
                             "echo end");
  EXPECT_CONTAINS(ran.out, "the case needs 48");
  EXPECT_CONTAINS(ran.out,
                  "nothing could be judged\nInconclusive: 0 passed, 0 failed, 1 skipped\nend\n");
  EXPECT_EQ(ran.first("verdict"), "pass") << ran;
  EXPECT_EQ(ran.first("per_rank/0/host"), "one");
  EXPECT_EQ(ran.first("per_rank/1/host"), "two");
}

TEST_F(Hosts, TimesComeFromTheRanksAndTheRooflineFromEveryHost) {
  const Ran ran = on_cluster(
      "kjudge run distributed_irfft2 --solution baseline --filter '^small-1x' --hostfile hosts "
      "--workers 2 --rounds 2 --cache warm --json report.json");
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(schema_errors(ran.report), "");
  EXPECT_EQ(ran.first("time/clock"), "ranks");
  EXPECT_EQ(ran.first("threads"), "1");
  EXPECT_EQ(ran.report["machine/ceilings/0/ranks"].text(), "2");
  EXPECT_EQ(ran.report["machine/ceilings/0/footprint_bytes"].number(), 2 * 8192);
}

TEST_F(Hosts, PythonGetsTheDefaultGroupAndLeavesNothing) {
  SKIP_WITHOUT("torch");
  const Ran ran = on_cluster("kjudge check --hostfile hosts --json report.json --case " +
                             write("cases.jsonl", zero_case("ortho")) + " --solution " +
                             shell_word(source("tests/solutions/ranks/zeros_gloo.py")) + " >&2" +
                             list_leftovers);
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.out, "");
}

TEST_F(Hosts, OneThatDiesIsNamedAndTheRunGoesOn) {
  const Ran ran = on_cluster(start_hanging() + R"sh(
two=$($(<enter-192.0.2.2) readlink /proc/self/ns/net)
for process in /proc/[0-9]*; do
  [ "$(readlink $process/ns/net)" = "$two" ] && grep -qE '^(kjudge-rank|orted)$' $process/comm &&
    victims+=" ${process#/proc/}"
done
kill -9 $victims
wait $judge
echo $?
rm -r tmp/ompi.two.*  # The files of the launcher's daemon, which would have gone with the host.
)sh" + list_leftovers);
  EXPECT_EQ(ran.out, "1\n") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "rank 1 on two dropped out");
  EXPECT_EQ(ran.report["results/1/verdict"].text(), "pass") << read(scratch() / "log");
  EXPECT_EQ(read(scratch() / "log").find("Shrinking"), std::string::npos) << "no case caused it";
}

TEST_F(Hosts, OneThatIsCutOffIsNamedAndClearsItself) {
  const Ran ran = on_cluster(start_hanging() + R"sh(
ip link set two down
echo false >enter-192.0.2.2
wait $judge
echo $?
await none_alive '^kj' || alive .
await no_files /dev/shm || find /dev/shm
)sh");
  EXPECT_EQ(ran.out, "1\n") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "rank 1 on two dropped out");
  EXPECT_CONTAINS(ran.report["results/1/cause"].text(), "cannot start 2 ranks");
}

TEST_F(Hosts, NothingOutlivesAJudgeThatIsKilled) {
  const Ran ran = on_cluster(start_hanging() + "alive '^kjudge-rank$' | wc -l; kill -9 $judge" +
                             list_leftovers);
  EXPECT_EQ(ran.out, "2\n") << ran;
}

TEST_F(Hosts, ALauncherOfTheUsersStartsTheRanksAndOnlyAgentsWithTheSecretGetIn) {
  write("launch", R"sh(#!/bin/bash
count=$1
shift
OMPI_KJUDGE_SECRET=wrong OMPI_COMM_WORLD_RANK=0 "$@" 2>refused
exec mpirun --hostfile hosts --oversubscribe -n "${count#count=}" "$@"
)sh");
  const Ran ran = on_cluster(
      "chmod +x launch; kjudge check --launcher './launch count={ranks}' --ranks 3 --threads 1 "
      "--json report.json --solution cpu --case " +
      write("cases.jsonl", zero_case("ortho")));
  EXPECT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.report["results/0/per_rank"].items().size(), 3U);
  EXPECT_CONTAINS(read(scratch() / "refused"), "cannot reach the judge");
}

TEST_F(Hosts, ALauncherThatFailsIsQuoted) {
  const Ran ran = on_cluster(
      "kjudge check --launcher \"sh -c 'echo no such queue; exit 9'\" --json report.json "
      "--solution cpu --case " +
      bad_then_good());
  EXPECT_EQ(ran.status, 3) << ran;
  EXPECT_EQ(ran.first("cause"),
            "cannot start 2 ranks: the launcher exited with status 9: no such queue");
}

}  // namespace
}  // namespace kj::test
