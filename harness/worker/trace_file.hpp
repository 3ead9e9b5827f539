// How a worker gives the judge the trace of a batch.
#pragma once

#include "base/system/descriptor.hpp"
#include "model/types/call_trace.hpp"

namespace kj {

/// What one call of the solution did.
struct TracedCall {
  std::vector<Traced> used{};  ///< Kernels and library calls alike.
  Words answer_from{};
};

/// To an empty file of the judge's.
void write_trace(const Descriptor& file, const std::vector<TracedCall>& calls);
/// Throws wire::Malformed, as the solution can write there too.
std::vector<TracedCall> read_trace(const Descriptor& file);

}  // namespace kj
