// The Python package. Most of its tests are in judge_tests.py, a class for each test here.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include "base/system/memory_map.hpp"
#include "base/system/text.hpp"
#include "catalog/toolchain/build.hpp"
#include "engine/process/fork_servers.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

Ran with_package(const std::string& script, const std::string& arguments) {
  return shell("PYTHONPATH=" + shell_word(built("lib/kjudge/api")) + " " +
               shell_word(find_python("").value_or("").string()) + " -B " +
               shell_word(source(script)) + " " + arguments);
}

void expect_class_to_pass(const std::string& name) {
  const Ran ran = with_package("tests/app/python/judge_tests.py", name);
  EXPECT_EQ(ran.status, 0) << ran;
}

TEST(Package, GivesVerdictsCausesAndTimes) {
  SKIP_WITHOUT("numpy");
  expect_class_to_pass("Results");
}

TEST(Package, RaisesOnBadUse) {
  SKIP_WITHOUT("numpy");
  expect_class_to_pass("BadUse");
}

TEST(Package, KeepsAPythonProblemAndItsAnswers) {
  SKIP_WITHOUT("numpy");
  expect_class_to_pass("OwnProblem");
}

TEST(Package, OutlastsInterruptsAndKillsAndServesThreads) {
  SKIP_WITHOUT("numpy");
  expect_class_to_pass("Lifetime");
}

TEST(Package, AForkedWorkerIsLikeANewOne) {
  SKIP_WITHOUT("torch");
  expect_class_to_pass("Forks");
}

TEST(Package, TakesAnotherSuitesProblem) {
  SKIP_WITHOUT("torch");
  expect_class_to_pass("Suite");
}

TEST(Package, AForkedWorkerIsSandboxed) {
  SKIP_WITHOUT("numpy");
  SKIP_WITHOUT("sandbox");
  expect_class_to_pass("Sandboxed");
}

TEST(Package, LeaksNothing) {
  if (is_sanitized) GTEST_SKIP() << "ASan holds on to memory that is freed";
  SKIP_WITHOUT("numpy");
  const Ran ran = with_package("tools/soak_judge.py", "--checks 60");
  EXPECT_EQ(ran.status, 0) << ran;
}

TEST(Package, ServeIsNotForATerminal) {
  const Ran ran = kjudge({"serve"});
  EXPECT_EQ(ran.status, 2);
  EXPECT_CONTAINS(ran.err, "kjudge.Judge");
}

TEST(ForkServers, PreloadOnlyWhatTheFileWouldImportUnchanged) {
  const std::map<std::string, std::string> modules{
      {"import torch\n", "torch"},
      {"\xef\xbb\xbfimport torch\r\n", "torch"},
      {"\"\"\"Reads os.environ.\"\"\"\nimport math, torch.nn as nn\n", "torch"},
      {"import numpy as np\nfrom torch import nn\nimport os\nos.environ['A'] = '1'", "torch"},
      {"def solution(x): return x.argmin()", "torch"},
      {"import numpy\ndef f():\n  import torch", "numpy"},
      {"import torchlike", ""},
      {"import scipy", ""},
      {"ARRAYS = 'numpy'", ""},
      {"import os\nos.environ['ATEN_CPU_CAPABILITY'] = 'avx2'\nimport torch", ""},
      {"'''\nimport torch\n'''\nimport numpy", ""}};
  for (const auto& [source, module] : modules)
    EXPECT_EQ(module_to_preload(source), module) << source;
}

TEST(MemoryMap, BothWaysFindAFileToTheByte) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const Descriptor file(memfd_create("wanted-file", MFD_CLOEXEC));
  ASSERT_EQ(ftruncate(file.get(), static_cast<off_t>(3 * page)), 0);
  const Mapping three(file.get(), 3 * page, PROT_READ);
  for (std::byte* end : {three.data(), three.data() + 2 * page})
    ASSERT_EQ(mmap(end, page, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), end);
  const auto start = reinterpret_cast<std::uintptr_t>(three.data());
  MemoryMap map(getpid());
  for (const auto touches : {&MemoryMap::touches, &MemoryMap::touches_in_text}) {
    EXPECT_FALSE((map.*touches)(start, page, "wanted-file"));
    EXPECT_TRUE((map.*touches)(start, page + 1, "wanted-file"));
    EXPECT_TRUE((map.*touches)(start + 2 * page - 1, page, "wanted-file"));
    EXPECT_FALSE((map.*touches)(start + 2 * page, page, "wanted-file"));
    EXPECT_FALSE((map.*touches)(start, 3 * page, "other-file"));
  }
}

}  // namespace
}  // namespace kj::test
