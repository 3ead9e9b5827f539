// What the built-in cases of gather and scatter leave out of their CUDA engine.
#include "base/system/text.hpp"
#include "engine/gpu/support.hpp"
#include "kjudge/problem.hpp"

namespace kj::test {
namespace {

using CopyEngine = Emulated;

// Each side moves 16-byte words where its innermost size allows, and tiles end short both ways.
TEST_F(CopyEngine, TransposesInWideWordsOnEitherSide) {
  std::string cases;
  for (const std::string dtype : {"uint8", "int16", "float32", "float64", "complex128"}) {
    for (const std::string shape : {"[2, 80, 9, 16]", "[2, 3, 89, 16]", "[2, 16, 17, 19]"}) {
      for (const std::string offset : {"0", "1"}) {
        cases += R"({"problem": "channels_last_gather", "name": "at-)" +
                 std::to_string(cases.size()) +
                 R"(", "attrs": {"memory_format": "channels_last"}, "inputs": [{"dtype": ")";
        cases.append(dtype).append(R"(", "shape": )").append(shape);
        cases.append(R"(, "offset": )").append(offset).append("}]}\n");
      }
    }
  }
  const Ran ran = check_emulated("cuda", write("cases.jsonl", cases));
  EXPECT_EQ(ran.count("pass"), 30) << ran;
}

class WithoutPeerAccess : public EmulatedWith<std::string> {
 protected:
  static Ran check(const std::string& filter, const Environment& environment) {
    const std::string direction = GetParam().substr(GetParam().rfind('_') + 1);
    const std::string flags = "-I" + shell_word(source("solutions")) + " -DDIRECTION=" + direction;
    return kjudge({"check", GetParam(), "--device", "cuda-emulated", "--solution",
                   source("tests/solutions/cuda/copy_without_peers.cu"), "--flags", flags,
                   "--filter", filter, "--seed", "1"},
                  environment);
  }
};

TEST_P(WithoutPeerAccess, PartsAreStaged) {
  const Ran ran = check("^layout-is-kept|^broadcast|^float32-", {{"KJUDGE_EMULATED_DEVICES", "3"}});
  EXPECT_TRUE(ran.all_pass()) << ran;
}

TEST_P(WithoutPeerAccess, PartsThatAreNotStagedAreOutOfReach) {
  const Ran ran = check("^layout-is-kept$", {{"PRETEND_PEERS", "1"}});
  EXPECT_CONTAINS(ran.first("cause"), "device 1's memory from device 0, without peer access");
}

INSTANTIATE_TEST_SUITE_P(Problem, WithoutPeerAccess,
                         testing::Values("channels_last_gather", "channels_last_scatter"),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace kj::test
