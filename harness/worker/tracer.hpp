// Sees which kernels a call launches and which libraries it calls.
#pragma once

#include <string_view>

#include "kjudge/solution.h"
#include "worker/trace_file.hpp"

namespace kj {

/// While one lives, the solution's shared objects reach libraries and launchers through detours.
/// Afterwards they are as they were, so tracing costs other calls nothing.
class Tracer {
 public:
  explicit Tracer(std::string_view solution_path);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();
};

/// What has been seen since the last time.
TracedCall take_traced_call();

}  // namespace kj

/// For python/kjudge_tracing.py, which sees what passes through no import. `library` is empty for a
/// kernel.
extern "C" KJ_EXPORT void kj_trace_use(const char* library, const char* name);
extern "C" KJ_EXPORT void kj_trace_answer(const char* name);
