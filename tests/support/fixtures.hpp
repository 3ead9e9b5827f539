// What several tests of the command line share.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "support/kjudge.hpp"

namespace kj::test {

inline std::string misbehaving() { return source("tests/solutions/harness/misbehaving.c"); }

/// A case file with one argmin case for each size, named n7 and so on: a generated float32 vector.
inline std::string vectors(std::initializer_list<int> sizes) {
  std::string text;
  for (const int size : sizes) {
    const std::string number = std::to_string(size);
    text.append(R"({"problem": "argmin", "name": "n)").append(number);
    text.append(R"(", "inputs": [{"dtype": "float32", "shape": [)").append(number).append("]}]}\n");
  }
  return write("vectors.jsonl", text);
}

/// Exit status 2, nothing judged, and a message that holds `cause`.
inline testing::AssertionResult is_refused(const Ran& ran, const std::string& cause) {
  if (ran.status == 2 && !ran.report.exists() && ran.err.find(cause) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "wanted exit status 2 and \"" << cause << "\", got " << ran;
}

}  // namespace kj::test
