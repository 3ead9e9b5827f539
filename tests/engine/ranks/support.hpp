// Cases and commands that the tests of ranks share.
#pragma once

#include <gtest/gtest.h>

#include "engine/backends/ranks/messages.hpp"
#include "support/kjudge.hpp"

namespace kj::test {

/// A line of a case file: 6 x 4 zeros, which become 6 x 6. `more` holds further members.
inline std::string zero_case(const std::string& norm, const std::string& more = "") {
  std::string values = "[0,0]";
  for (int i = 1; i < 24; ++i) values += ",[0,0]";
  return R"({"problem":"distributed_irfft2","name":")" + norm + R"(","attrs":{"norm":")" + norm +
         R"("},"inputs":[{"dtype":"complex64","shape":[6,4],"values":[)" + values + "]}]" + more +
         "}\n";
}

/// The test solutions fail on the first, and pass the second.
inline std::string bad_then_good() {
  return write("cases.jsonl", zero_case("forward") + zero_case("ortho"));
}

inline std::string zeros() { return source("tests/solutions/ranks/zeros.cpp"); }

/// Bash functions. `await COMMAND` gives it 20 s to succeed. `none_alive PATTERN` is true if no
/// process that inherited this shell's mark has a name that matches.
inline constexpr const char* shell_functions = R"sh(
await() { for _ in {1..200}; do "$@" && return; sleep 0.1; done; return 1; }
export TEST_MARK=$PWD TMPDIR=$PWD/tmp
mkdir -p tmp
alive() {
  for file in $(grep -lsaF "TEST_MARK=$TEST_MARK" /proc/[0-9]*/environ); do
    grep -sE "$1" "${file%environ}comm"
  done
}
none_alive() { [ -z "$(alive "$1")" ]; }
no_files() { [ -z "$(find "$@" -mindepth 1 2>/dev/null)" ]; }
)sh";

class Ranks : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT("mpi"); }
};

}  // namespace kj::test
