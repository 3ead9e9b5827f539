// kjudge under gVisor, which many rented GPU containers run on.
#include "base/system/text.hpp"
#include "engine/backends/ranks/messages.hpp"
#include "support/fixtures.hpp"

namespace kj::test {
namespace {

Ran under_gvisor(const std::string& script) {
  return shell(
      "set -o pipefail; runsc --root=\"$PWD/runsc\" --network=none --ignore-cgroups do "
      "--cwd=\"$PWD\" bash -c " +
      shell_word(script) + " 2>&1 | cat");
}

class Gvisor : public testing::Test {
 protected:
  void SetUp() override {
    if (is_sanitized) GTEST_SKIP() << "the plain build runs these";
    SKIP_UNLESS("gvisor", under_gvisor("true").status == 0);
  }

  static Ran behave(const std::string& behaviour, const std::string& options) {
    return under_gvisor("BEHAVIOUR=" + behaviour +
                        " kjudge check --no-shrink --timeout 60 --case " +
                        shell_word(vectors({1000})) + " --solution " + shell_word(misbehaving()) +
                        " --solution baseline " + options);
  }
};

TEST_F(Gvisor, TheMemoryLimitHoldsAndCountsNoFiles) {
  EXPECT_CONTAINS(behave("eat_memory", "--memory-limit 200M").out, "and the limit is 200 MiB");
  const Ran modest = behave("", "--memory-limit 6M");
  EXPECT_EQ(modest.status, 0) << modest;
}

TEST_F(Gvisor, AWriteToTheInputsIsCaughtAndReachesNoOtherSolution) {
  const Ran ran =
      under_gvisor("kjudge check --no-shrink --case " + shell_word(vectors({1000})) +
                   " --solution " + shell_word(write("vandal.c", R"(#include <kjudge/solution.h>
#include <sys/mman.h>
int kj_run(const kj_call* call) {
  float* x = call->inputs[0].data;
  mprotect((char*)x - (uintptr_t)x % 4096, 4096, PROT_READ | PROT_WRITE);
  x[0] = -1e30f;
  return KJ_OK;
})")) + " --solution baseline");
  EXPECT_CONTAINS(ran.out, "it wrote to a read-only input");
  EXPECT_CONTAINS(ran.out, "1 passed, 1 failed");
}

TEST_F(Gvisor, AHeldThreadIsNoViolationAndALooseOneIs) {
  SKIP_WITHOUT("cuda-emulator");
  const std::string check = " kjudge check --no-shrink --solution " +
                            shell_word(source("tests/solutions/cuda/misconduct.cu")) + " --case ";
  const Ran held = under_gvisor("MISCONDUCT=thread" + check +
                                shell_word(vectors({5'000'000, 5'000'001, 5'000'002, 5'000'003})));
  EXPECT_CONTAINS(held.out, "0 failed, 4 unsupported");
  const Ran loose =
      under_gvisor("MISCONDUCT=unstoppable_thread" + check + shell_word(vectors({50'000'000})));
  EXPECT_CONTAINS(loose.out, "a thread of its own ran");
}

TEST_F(Gvisor, DoctorNamesWhatTheKernelLacks) {
  const Words lacks{"comes in ticks of 10.0 ms", "has no peak", "are ignored", "is ignored"};
  const Ran inside = under_gvisor("kjudge doctor --device cuda-emulated");
  const Ran outside = kjudge({"doctor", "--device", "cuda-emulated"});
  for (const std::string& lack : lacks) {
    // Two threads show that they ignore their pinning only if two CPUs are free.
    if (lack != lacks.back()) {
      EXPECT_CONTAINS(inside.out, lack);
    }
    EXPECT_EQ(outside.out.find(lack), std::string::npos) << outside;
  }
  EXPECT_CONTAINS(inside.out, "Landlock is not available");
}

}  // namespace
}  // namespace kj::test
