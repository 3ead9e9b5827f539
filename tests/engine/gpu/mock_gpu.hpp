// Runs an installed kjudge on a machine whose driver, runtime and NVML are those of mock/.
#pragma once

#include <algorithm>

#include "base/system/text.hpp"
#include "engine/backends/ranks/messages.hpp"
#include "engine/gpu/support.hpp"

namespace kj::test {

class MockGpu : public Emulated {
 protected:
  void SetUp() override {
    if (is_sanitized) GTEST_SKIP() << "the plain build runs these";
    Emulated::SetUp();
    SKIP_WITHOUT("nvcc");  // A stand-in compiles, but the build needs the real one.
  }

  /// `machine` is the words of MOCK_GPU.
  static Ran mock(const std::string& machine, const Words& arguments,
                  Environment environment = {}) {
    const std::string folder = built("tests/mock");
    environment.insert({{"PATH", folder + "/kjudge/bin:" + std::getenv("PATH")},
                        {"LD_LIBRARY_PATH", folder + "/driver"},
                        {"CUDACXX", folder + "/toolkit/bin/nvcc"},
                        {"PYTHONPATH", source("tests/engine/gpu/mock")},
                        {"MOCK_GPU", machine},
                        {"MOCK_LOG", write("mock.log", "")}});
    return kjudge(arguments, environment);
  }

  /// Times misconduct.cu on a vector.
  static Ran time_on(const std::string& machine, const std::string& how, const std::string& shape,
                     Words more = {}) {
    append(more, {"--solution", misconduct(), "--case", argmin_case(shape), "--workers", "2",
                  "--rounds", "3", "--no-baseline"});
    more.insert(more.begin(), "run");
    return mock(machine, more, {{"MISCONDUCT", how}});
  }

  /// How many lines of the last run's log start so.
  static std::int64_t logged(const std::string& start) {
    return std::ranges::count_if(split(read(scratch() / "mock.log"), '\n'),
                                 [&](const std::string& line) { return line.starts_with(start); });
  }
};

}  // namespace kj::test
