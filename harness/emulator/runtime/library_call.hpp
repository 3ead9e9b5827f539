// Work on a stream that host code does: copies, and the routines of libraries.
#pragma once

#include "emulator/runtime/memory.hpp"

namespace kj::emulator {

/// Whether a LibraryCall lives. Copies that it makes are its own business.
bool is_in_library_call();

/// Keeps device memory's pages open until the outermost of these ends.
class HostAccess {
 public:
  HostAccess();
  HostAccess(const HostAccess&) = delete;
  HostAccess& operator=(const HostAccess&) = delete;
  ~HostAccess();

  void open(const Allocation& allocation, Range range) const;
};

}  // namespace kj::emulator
