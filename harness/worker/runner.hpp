// A worker is kj_serve with a Runner: the part that knows the solution's language.
#pragma once

#include <cstdint>

#include "kjudge/solution.h"
#include "worker/protocol.hpp"

namespace kj {

/// Plain function pointers, so that python/kjudge_worker.py can fill them through ctypes. A status
/// other than ok comes with a message: in `message`, or else in that of the calls.
struct Runner {
  Status (*load)(const char* path, std::int32_t* device, char* message, std::int64_t message_size);
  /// Both arrays last until `release`. A runner whose solution returns its outputs stores their
  /// addresses in `returned`, call by call, and keeps them alive until the next request.
  Status (*prepare)(kj_call* calls, std::int32_t count, std::uint64_t* returned);
  /// Each pass makes the first `count` calls, from number `first` round to the one before it.
  Status (*run)(std::int32_t first, std::int32_t count, std::int32_t passes);
  void (*release)();
  /// Optional. Comes before `load` in a sandbox, while sockets can still be made. It must run none
  /// of the solution's code.
  Status (*warm_up)(const char* path, char* message, std::int64_t message_size) = nullptr;
  /// Optional. Drops the code that was compiled for earlier cases.
  void (*forget)() = nullptr;
  /// Makes one call of a traced batch, whose slots come in order from 0. See tracer.hpp.
  Status (*run_traced)(std::int32_t slot) = nullptr;
};

/// Runs shared objects, one at a time.
Runner native_runner();

}  // namespace kj

/// Answers the judge's requests until it hangs up.
extern "C" KJ_EXPORT void kj_serve(const kj::Runner* runner);
