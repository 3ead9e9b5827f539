// Entries for contests in argmin over the rows of a contiguous float32 matrix.
#pragma once

#include "support/fixtures.hpp"

namespace kj::test {

/// In C. It sleeps for `pause_us` in each call, and `mistake` is run on each row's `best`.
inline std::string rows_entry(int pause_us = 0, const std::string& mistake = "") {
  return R"(#include <kjudge/solution.h>
#include <unistd.h>
int kj_run(const kj_call* call) {
  const DLTensor* in = call->inputs;
  if (in->ndim != 2 || in->dtype.bits != 32 || in->dtype.code != kDLFloat || in->strides[1] != 1 ||
      in->strides[0] != in->shape[1] || call->attrs[0].ints[0] != 1) return KJ_UNSUPPORTED;
  const int64_t length = in->shape[1];
  for (int64_t row = 0; row < in->shape[0]; ++row) {
    const float* x = (const float*)in->data + row * length;
    int64_t best = 0;
    for (int64_t i = 1; i < length && x[best] == x[best]; ++i) best = x[i] >= x[best] ? best : i;
    )" + mistake +
         R"(;
    ((int64_t*)call->outputs[0].data)[row] = best;
  }
)" + (pause_us > 0 ? "  usleep(" + std::to_string(pause_us) + ");\n" : "") +
         "  return KJ_OK;\n}\n";
}

/// Writes contest.json, for what rows_entry handles.
inline void write_contest() {
  write(
      "rows.json",
      R"({"name": "rows", "attrs": {"dim": 1}, "inputs": [{"dtype": "float32", "shape": [512, 1024]}]})");
  write(
      "contest.json",
      "\xef\xbb\xbf"
      R"({"name": "Rows", "problem": "argmin", "dtypes": ["torch.float32"], "layouts": "contiguous",)"
      "\r\n"
      R"("ndim": [2], "attrs": {"dim": 1}, "device": "cpu", "timed": ["rows.json"]})");
}

}  // namespace kj::test
