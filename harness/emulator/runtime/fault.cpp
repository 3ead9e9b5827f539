#include "emulator/runtime/fault.hpp"

#include <fmt/format.h>
#include <link.h>

#include <cstdlib>
#include <string_view>

#include "emulator/runtime/scheduler.hpp"
#include KJ_BACKTRACE_HEADER

namespace kj::emulator {
namespace {

FaultHook hook = nullptr;
void* hook_context = nullptr;

struct Place {
  std::string file;
  int line = 0;
  int frames_to_skip = 0;
};

bool is_plumbing(std::string_view file) {
  for (const char* part :
       {"/prelude/", "emulator/runtime/", "emulator/hooks/", "emulator/libraries/", "/usr/include/",
        "/libsanitizer/", "/sysdeps/", "/include/cuda_", "/cuda-toolkit/"}) {
    if (file.find(part) != std::string_view::npos) return true;
  }
  return false;
}

unsigned long long libraries_loaded() {
  unsigned long long count = 0;
  const auto read = [](dl_phdr_info* library, std::size_t, void* result) {
    *static_cast<unsigned long long*>(result) = library->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &count);
  return count;
}

// The innermost frame on this stack that is the solution's own code.
Place calling_line(int frames_to_skip) {
  const auto ignore = [](void*, const char*, int) {};
  const auto visit = [](void* found, std::uintptr_t, const char* file, int line, const char*) {
    Place& place = *static_cast<Place*>(found);
    if (file == nullptr || is_plumbing(file) || place.frames_to_skip-- > 0) return 0;
    place = {file, line};
    return 1;
  };
  // libbacktrace reads the libraries once, and can't free a state: renew it only for new ones.
  static backtrace_state* state = nullptr;
  static unsigned long long libraries_read = 0;
  if (const unsigned long long loaded = libraries_loaded(); loaded != libraries_read) {
    state = backtrace_create_state(nullptr, 0, ignore, nullptr);
    libraries_read = loaded;
  }
  Place place{"", 0, frames_to_skip};
  if (state != nullptr) backtrace_full(state, 0, visit, ignore, &place);
  return place;
}

}  // namespace

cudaError_t sticky_error = cudaSuccess;

void report(Outcome outcome, Cause cause, const std::string& what) {
  // A launch is refused inside the kernel function, but the line to show is its caller's.
  const Place place = calling_line(cause == Cause::invalid_launch && running == nullptr ? 1 : 0);
  Fault fault{outcome, cause, "", {}, {}, place.file.c_str(), place.line, ""};
  std::string text =
      place.line == 0 ? what : fmt::format("{}:{}: {}", place.file, place.line, what);
  if (running != nullptr) {
    fault.kernel = block.launch->kernel.name;
    fault.block = {blockIdx.x, blockIdx.y, blockIdx.z};
    fault.thread = {threadIdx.x, threadIdx.y, threadIdx.z};
    text += fmt::format(", in kernel {}, block {}, thread {}", fault.kernel, to_string(blockIdx),
                        to_string(threadIdx));
  }
  fault.text = text.c_str();
  if (hook != nullptr) {
    hook(fault, hook_context);
  } else {
    fmt::print(stderr, "emulated CUDA: {}\n", text);
  }
}

void report_fatal(Cause cause, cudaError_t error, const std::string& what) {
  sticky_error = error;
  if (cause == Cause::unsupported_feature) {
    report(Outcome::not_emulated, cause, what + " can't be emulated; it needs a real GPU");
  } else {
    report(Outcome::crashed, cause, what);
  }
}

void fail_kernel(Cause cause, cudaError_t error, const std::string& what) {
  report_fatal(cause, error, what);
  if (running == nullptr) std::abort();
  abandon_kernel();
}

void trap(const char* what) { fail_kernel(Cause::trap, cudaErrorLaunchFailure, what); }

void explain_refusal(const char* why) { report(Outcome::refused, Cause::invalid_call, why); }

void report_not_emulated(const char* what) {
  report_fatal(Cause::unsupported_feature, cudaErrorNotSupported, what);
}

}  // namespace kj::emulator

void kj_emulator_on_fault(kj::emulator::FaultHook hook, void* context) {
  kj::emulator::hook = hook;
  kj::emulator::hook_context = context;
}
