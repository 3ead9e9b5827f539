// What a report says of a time that was taken on a GPU.
#pragma once

#include <span>

#include "model/reports/report.hpp"
#include "model/types/gpu_sample.hpp"

namespace kj::device {

/// `time.clock` in a report: where the events' time stands, and where half the samples or more are
/// the judge's.
inline constexpr const char* events_clock = "cuda-events";
inline constexpr const char* replaced_clock = "judge-less-allowance";

/// For a result that has its `time`: sets the clock and `time.gpu`, and adds the notes.
void add_gpu_timing(Result& result, std::span<const GpuSample> samples, int retaken_rounds);

}  // namespace kj::device
