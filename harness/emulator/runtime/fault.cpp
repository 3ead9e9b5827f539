#include "emulator/runtime/fault.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "emulator/runtime/order.hpp"
#include "emulator/runtime/places.hpp"
#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {
namespace {

FaultHook hook = nullptr;
void* hook_context = nullptr;

}  // namespace

cudaError_t sticky_error = cudaSuccess;

void report(Outcome outcome, Cause cause, const std::string& what, const void* caller) {
  Place place = place_of(caller);
  if (place.line == 0) place = calling_line(cause == Cause::invalid_launch && running == nullptr);
  if (place.line == 0 && current_work() != nullptr) {
    // A kernel of CUB's or Thrust's has none of the solution's lines, but its launch has.
    place = place_of(Origin{current_work()->origin.calls});
  }
  Fault fault{outcome, cause, "", {}, {}, place.file.c_str(), place.line, ""};
  std::string text =
      place.line == 0 ? what : fmt::format("{}:{}: {}", place.file, place.line, what);
  if (running != nullptr) {
    fault.kernel = block->launch->kernel.name;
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

void report_fatal(Cause cause, cudaError_t error, const std::string& what, const void* caller) {
  wait_for_earlier_blocks();
  sticky_error = error;
  if (cause == Cause::unsupported_feature) {
    report(Outcome::not_emulated, cause, what + " can't be emulated; it needs a real GPU");
  } else {
    report(Outcome::crashed, cause, what, caller);
  }
}

void fail_kernel(Cause cause, cudaError_t error, const std::string& what, const void* caller) {
  report_fatal(cause, error, what, caller);
  if (running == nullptr) std::abort();
  abandon_kernel();
}

void trap(const char* what) { fail_kernel(Cause::trap, cudaErrorLaunchFailure, what); }

void explain_refusal(const char* why) { report(Outcome::refused, Cause::invalid_call, why); }

void report_not_emulated(const char* what) {
  report_fatal(Cause::unsupported_feature, cudaErrorNotSupported, what);
}

void fail_not_emulated(const char* what) {
  fail_kernel(Cause::unsupported_feature, cudaErrorNotSupported, what);
}

}  // namespace kj::emulator

void kj_emulator_on_fault(kj::emulator::FaultHook hook, void* context) {
  kj::emulator::hook = hook;
  kj::emulator::hook_context = context;
}
