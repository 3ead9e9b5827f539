// A worker that is forked runs no new program, so it does kjudge-confine's work itself.
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "kjudge/solution.h"
#include "worker/confine/confine.hpp"

/// Takes kjudge-confine's options, and ends the process unless it is then confined.
extern "C" KJ_EXPORT void kj_confine(char** options) {
  try {
    // Landlock and the filter bind only the calling thread, and those that it starts.
    if (std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) != 1)
      throw std::runtime_error("a library started a thread before the sandbox was in force");
    kj::confine::confine_as_told(options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    _exit(kj::confine::cannot_confine_status);
  }
}
