// One rank, on a machine that has no Open MPI.
#include "engine/ranks/support.hpp"

namespace kj::test {
namespace {

Ran without_mpi(const Words& arguments) {
  for (const std::string name : {"ompi_info", "mpirun"})
    fs::permissions(write("broken/" + name, "#!/bin/sh\nexit 1\n"), fs::perms::owner_all);
  return kjudge(arguments, {{"PATH", (scratch() / "broken").string() + ":" + built("bin") + ":" +
                                         std::getenv("PATH")}});
}

TEST(WithoutMpi, TheShippedSolutionsAndTheStarterRunOnOneRank) {
  ASSERT_EQ(kjudge({"new", "distributed_irfft2", "--output", "mine.cpp"}).status, 0);
  const Ran ran = without_mpi({"run", "distributed_irfft2", "--solution", "cpu", "--solution",
                               "baseline", "--solution", "mine.cpp", "--filter", "^(small-|norm-)",
                               "--workers", "2", "--rounds", "1"});
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.first("ranks"), "1");
  EXPECT_GT(ran.results("mine").back()["speedup/ratio"].number(), 0);
}

TEST(WithoutMpi, SoDoCufftAndPyTorch) {
  SKIP_WITHOUT("cuda-emulator");
  SKIP_WITHOUT("torch");
  const Ran ran = without_mpi({"check", "distributed_irfft2", "--solution", "cuda", "--solution",
                               "torch_gloo", "--filter", "^norm-"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST(WithoutMpi, WhatNeedsItIsSkippedAndSaysHowToGetIt) {
  const std::string cases = write("cases.jsonl", zero_case("ortho"));
  const Ran two = without_mpi({"check", "--case", cases, "--solution", "cpu", "--ranks", "2"});
  EXPECT_EQ(two.status, 3) << two;
  EXPECT_CONTAINS(two.first("cause"), "Open MPI");
  const Ran rare = without_mpi({"check", "--case", cases, "--solution",
                                write("rare.cpp", "#include <mpi.h>\nMPI_File file;")});
  EXPECT_EQ(rare.first("verdict"), "skipped") << rare;
  EXPECT_CONTAINS(rare.first("cause"), "libopenmpi-dev");
}

// The same file must do the same under Open MPI, where there is one.
TEST(WithoutMpi, MessagesAndCollectivesReachTheirSender) {
  const std::string mine = write("mine.c", R"(#include <kjudge/solution.h>
#include <mpi.h>
#include <stdio.h>
int kj_run(const kj_call* call) {
  MPI_Comm world = MPI_Comm_f2c(call->mpi_comm), other;
  MPI_Comm_dup(world, &other);
  int sent[] = {1, 2, 3, 4}, got[9] = {0}, count, one = 1, two = 2, eight = 8;
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(got, 2, MPI_INT, 0, 7, world, requests);
  MPI_Isend(sent + 3, 1, MPI_INT, 0, 7, other, requests + 1);
  MPI_Isend(sent + 2, 1, MPI_INT, 0, 8, world, requests + 2);
  MPI_Isend(sent, 2, MPI_INT, 0, 7, world, requests + 3);
  MPI_Recv(got + 2, 3, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, statuses);
  const int tag = statuses[0].MPI_TAG;
  MPI_Recv(got + 3, 1, MPI_INT, 0, 7, other, MPI_STATUS_IGNORE);
  MPI_Waitall(4, requests, statuses);
  MPI_Get_count(statuses, MPI_INT, &count);
  MPI_Sendrecv(sent, 1, MPI_INT, 0, 0, got + 4, 1, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
  MPI_Allreduce(sent + 1, got + 5, 1, MPI_INT, MPI_SUM, world);
  MPI_Allreduce(MPI_IN_PLACE, got + 5, 1, MPI_INT, MPI_MAX, world);
  MPI_Allgather(sent + 2, 4, MPI_BYTE, got + 6, 4, MPI_BYTE, world);
  MPI_Alltoallv(sent, &one, &two, MPI_INT, got, &one, &eight, MPI_INT, world);
  MPI_Comm_free(&other);
  char* text = call->message + sprintf(call->message, "tag %d, count %d: ", tag, count);
  for (int i = 0; i < 9; ++i) text += sprintf(text, "%d", got[i]);
  return KJ_UNSUPPORTED;
})");
  const Words check{"check",      "--case", write("cases.jsonl", zero_case("ortho")),
                    "--solution", mine,     "--ranks",
                    "1"};
  for (const Ran& ran : {without_mpi(check), kjudge(check)})
    EXPECT_CONTAINS(ran.first("cause"), "tag 8, count 2: 123412303") << ran;
}

}  // namespace
}  // namespace kj::test
