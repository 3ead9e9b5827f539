// Reporting what went wrong, and where.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "emulator/control.hpp"

namespace kj::emulator {

/// Adds the kernel, thread and source line that are running, and calls the hook. `caller` is a
/// return address that names the line, if the thread has gone past it.
void report(Outcome outcome, Cause cause, const std::string& what, const void* caller = nullptr);

/// Reports, and makes `error` sticky.
void report_fatal(Cause cause, cudaError_t error, const std::string& what,
                  const void* caller = nullptr);

/// On a CUDA thread: reports, and abandons the kernel. In host code it aborts.
[[noreturn]] void fail_kernel(Cause cause, cudaError_t error, const std::string& what,
                              const void* caller = nullptr);

/// What every call returns from a fatal fault until cudaDeviceReset.
extern cudaError_t sticky_error;

/// Turns signals and sanitizer reports into faults. Those that are not the emulator's go on to the
/// handlers that were there before.
void watch_for_crashes();

}  // namespace kj::emulator
