// What the tests of the device path share.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "engine/backends/ranks/messages.hpp"
#include "support/kjudge.hpp"

namespace kj::test {

using Environment = std::map<std::string, std::string>;

class Emulated : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT("cuda-emulator"); }
};

template <class Parameter>
class EmulatedWith : public Emulated, public testing::WithParamInterface<Parameter> {};

/// A case file for argmin of float32.
inline std::string argmin_case(const std::string& shape, const std::string& attrs = "") {
  return write("case.json", R"({"problem": "argmin", "attrs": {)" + attrs +
                                R"(}, "inputs": [{"dtype": "float32", "shape": )" + shape + "}]}");
}

inline Ran check_emulated(const std::string& solution, const std::string& case_file,
                          const Environment& environment = {}, Words more = {}) {
  more.insert(more.begin(),
              {"check", "--device", "cuda-emulated", "--solution", solution, "--case", case_file});
  return kjudge(more, environment);
}

inline std::string misconduct() { return source("tests/solutions/cuda/misconduct.cu"); }

}  // namespace kj::test
