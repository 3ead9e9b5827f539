// distributed_irfft2's CUDA solutions on emulated devices, over both of their transports.
#include <gtest/gtest.h>

#include "base/system/text.hpp"
#include "engine/gpu/support.hpp"

namespace kj::test {
namespace {

class Irfft2Cuda : public Emulated {
 protected:
  void SetUp() override {
    if (is_sanitized) GTEST_SKIP() << "the plain build runs these";
    SKIP_WITHOUT("mpi");
    Emulated::SetUp();
  }

  static Ran check(Words arguments, const Environment& environment) {
    arguments.insert(arguments.begin(), {"check", "distributed_irfft2", "--device", "cuda-emulated",
                                         "--solution", "cuda", "--seed", "2"});
    return kjudge(arguments, environment);
  }

  // NCCL cannot start in this environment, so whatever passes has done without it.
  static Environment without_network(const std::string& devices) {
    return {{"KJUDGE_EMULATED_DEVICES", devices}, {"NCCL_NET", "none"}};
  }

  static void expect_right(const std::string& ranks, const Environment& environment) {
    const std::string filter =
        "^(random-|no-|empty-|one-point|one-row|one-column|width-|rows-|columns-|nyquist|odd-width|"
        "planes-|dims-|batch-|broadcast-|transposed|gaps|misaligned)";
    const Ran ran = check({"--solution", "cuda_baseline", "--ranks", ranks, "--random-cases", "25",
                           "--filter", filter},
                          environment);
    EXPECT_TRUE(ran.all_pass()) << ran;
  }

  static std::string case_of(const std::string& shape, int ranks) {
    return write("case.json",
                 R"({"problem": "distributed_irfft2", "ranks": )" + std::to_string(ranks) +
                     R"(, "inputs": [{"dtype": "complex128", "shape": )" + shape + "}]}");
  }

  static bool has_nccl() { return fs::exists(built("lib/kjudge/emulator/libkjudge_nccl.so")); }
};

TEST_F(Irfft2Cuda, IsRightOnOneRank) { expect_right("1", {}); }

// One multiprocessor gets so few blocks that each takes several tiles, along lines or across them.
TEST_F(Irfft2Cuda, CoversMoreTilesThanItHasBlocks) {
  for (const char* shape : {"[2, 40001]", "[9000, 2, 5]"}) {
    const Ran ran = check({"--case", case_of(shape, 1)}, {{"KJUDGE_EMULATED_SMS", "1"}});
    EXPECT_TRUE(ran.all_pass()) << ran;
  }
}

// The ABI allows one, though the judge's own outputs of an even width never are.
TEST_F(Irfft2Cuda, TakesAnOutputThatIsNotAlignedAsComplex) {
  const Ran ran = check_emulated(source("tests/solutions/cuda/irfft2_shifted_output.cu"),
                                 case_of("[3, 6, 5]", 1), {},
                                 {"--flags", "-I" + shell_word(source("solutions"))});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_F(Irfft2Cuda, IsRightOverMpiWhenAnyRanksShareADevice) {
  expect_right("3", without_network("2"));
}

TEST_F(Irfft2Cuda, IsRightOverNccl) { expect_right("4", {{"KJUDGE_EMULATED_DEVICES", "4"}}); }

TEST_F(Irfft2Cuda, UsesNcclWhenEachRankHasADeviceAndSaysWhyItFailed) {
  SKIP_UNLESS("nccl", has_nccl());
  const Ran ran = check({"--case", case_of("[8, 5]", 2)}, without_network("2"));
  EXPECT_EQ(ran.first("verdict"), "crash") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "ncclCommInitRank failed");
}

TEST_F(Irfft2Cuda, ExchangesOnceAndCutsLongMessagesForMpi) {
  const Ran ran = check({"--case", case_of("[600, 251]", 2)}, without_network("1"));
  ASSERT_TRUE(ran.all_pass()) << ran;
  EXPECT_EQ(ran.report["results/0/per_rank/0/bytes_sent"].number(), 300 * 250 * 16);
  EXPECT_EQ(ran.report["results/0/per_rank/0/messages_sent"].number(), 2);
}

// Its arithmetic only: the tensors stay on the CPU.
TEST(Irfft2TorchCuda, IsRightOnOneRankAndOnTwo) {
  SKIP_WITHOUT("mpi");
  SKIP_WITHOUT("torch");
  write("torch_gloo.py", read(source("solutions/distributed_irfft2/torch_gloo.py")));
  std::string peer = read(source("solutions/distributed_irfft2/torch_cuda.py"));
  const std::string device = "DEVICE = \"cuda\"\n";
  peer.erase(peer.find(device), device.size());
  const Ran ran = kjudge({"check", "distributed_irfft2", "--solution", write("on_cpu.py", peer),
                          "--ranks", "1,2", "--random-cases", "20", "--seed", "1", "--filter",
                          "^(random-|no-|empty-|nyquist|odd-width|one-point)"});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

}  // namespace
}  // namespace kj::test
