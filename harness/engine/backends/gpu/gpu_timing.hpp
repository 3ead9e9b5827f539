// What a report says of a time that was taken on a GPU.
#pragma once

#include <span>

#include "model/reports/result.hpp"
#include "model/types/sample.hpp"

namespace kj::device {

/// For a result that has its `time`: sets the clock and `time.gpu`, and adds the notes.
void add_gpu_timing(Result& result, std::span<const GpuSample> samples, int retaken_rounds);

}  // namespace kj::device
