// Each planted bug fails, and at its line.
#include "base/system/text.hpp"
#include "engine/gpu/support.hpp"

namespace kj::test {
namespace {

struct Bug {
  std::string mode, name, verdict, cause;
};

std::string planted() { return source("tests/solutions/cuda/planted_bugs.cu"); }

// The source names each bug in a comment on the lines at which it may be reported.
bool names_a_marked_line(const std::string& cause, const std::string& bug) {
  int number = 0;
  for (const std::string& line : split(read(planted()), '\n')) {
    const std::string place = "planted_bugs.cu:" + std::to_string(++number) + ": ";
    if (line.find(" " + bug, line.find("  //")) != std::string::npos &&
        cause.find(place) != std::string::npos)
      return true;
  }
  return false;
}

using PlantedBug = EmulatedWith<Bug>;

TEST_P(PlantedBug, GetsItsVerdictAndLine) {
  const auto& [mode, name, verdict, cause] = GetParam();
  if (mode == "thread" && is_sanitized) GTEST_SKIP() << "TSan cannot join ASan";
  const Ran ran =
      check_emulated(planted(), argmin_case("[3, 301]", R"("dim": 1)"), {{"PLANTED_BUG", name}},
                     mode == "plain" ? Words{} : Words{"--sanitize", mode});
  EXPECT_EQ(ran.status, verdict == "pass" ? 0 : 1) << ran;
  EXPECT_EQ(ran.first("device"), "cuda-emulated");
  EXPECT_EQ(ran.first("verdict"), verdict) << ran;
  EXPECT_CONTAINS(ran.first("cause"), cause);
  const bool has_line = verdict != "pass" && verdict != "wrong_answer";
  EXPECT_EQ(names_a_marked_line(ran.first("cause"), name), has_line) << ran;
}

std::vector<Bug> bugs() {
  return {
      {"plain", "none", "pass", ""},
      {"plain", "global_bounds", "crash", "out of bounds in global memory: a read at byte 3612"},
      {"plain", "shared_bounds", "crash", "shared memory: a read at byte 32 of of_warp"},
      {"plain", "misaligned_load", "crash", "past a multiple of 16"},
      {"plain", "missing_barrier", "crash", "a missing barrier"},
      {"plain", "divergent_barrier", "crash", "only 64 of 128 threads"},
      {"plain", "wrong_mask", "crash", "0x0000ffff leaves out lane"},
      {"plain", "absent_lanes", "crash", "names lanes 0xffff0000"},
      {"plain", "input_write", "violation", "a write to an input"},
      {"plain", "unwritten_output", "wrong_answer", "still holds the poison"},
      {"plain", "host_pointer", "crash", "a host pointer in a kernel"},
      {"plain", "device_pointer", "crash", "host code dereferenced a device pointer"},
      {"plain", "too_many_threads", "crash", "too many threads in a block: 2048"},
      {"address", "none", "pass", ""},
      {"address", "global_bounds", "crash", "AddressSanitizer: an access out of bounds"},
      {"address", "shared_bounds", "crash", "Sanitizer: "},
      {"address", "misaligned_load", "crash", "past a multiple of 16"},
      {"thread", "none", "pass", ""},
      {"thread", "missing_barrier", "crash", "ThreadSanitizer: a data race"},
      {"thread", "device_pointer", "crash", "host code dereferenced a device pointer"},
  };
}

INSTANTIATE_TEST_SUITE_P(Cuda, PlantedBug, testing::ValuesIn(bugs()),
                         [](const auto& test) { return test.param.mode + "_" + test.param.name; });

}  // namespace
}  // namespace kj::test
