// Temporary folders that go even if their owner is killed.
#pragma once

#include <sys/types.h>

#include "base/system/descriptor.hpp"
#include "base/system/files.hpp"

namespace kj {

/// A small process removes the folder when this object goes or its owner dies, of kill -9 too.
/// Make it while the owner has one thread.
class SweptFolder {
 public:
  /// Processes that give one `token`, which no one else can guess, share the folder.
  SweptFolder(const fs::path& parent, const std::string& token);
  explicit SweptFolder(const fs::path& parent);
  SweptFolder(const SweptFolder&) = delete;
  SweptFolder& operator=(const SweptFolder&) = delete;
  ~SweptFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Descriptor lifeline_;
  pid_t sweeper_ = 0;
};

/// A new private folder, which goes with this object, even where a solution has locked parts of it.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// $TMPDIR if that is a folder, else /tmp.
fs::path temporary_folder();

/// /dev/shm, unless it is as small as a container's, where filling it would end in SIGBUS.
fs::path shared_memory_folder();

}  // namespace kj
