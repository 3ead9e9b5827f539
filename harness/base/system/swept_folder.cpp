#include "base/system/swept_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>

#include "base/system/hash.hpp"
#include "base/system/reaper.hpp"

namespace kj {
namespace {

// A folder that was made without permissions cannot be emptied until it gets them.
std::uintmax_t remove_tree(const fs::path& folder, std::error_code& error) {
  const std::uintmax_t removed = fs::remove_all(folder, error);
  if (!error) return removed;
  for (fs::recursive_directory_iterator entry(folder, error); entry != end(entry);
       entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(error))) chmod(entry->path().c_str(), 0700);
  }
  return fs::remove_all(folder, error);
}

[[noreturn]] void sweep(const fs::path& folder, int lifeline) {
  outlive_parent("kj-sweeper", lifeline);
  for (char none = 0; read(0, &none, 1) != 0;) {
  }
  // Processes that are dying with the owner may still be making files, even the folder itself.
  for (int attempt = 0; attempt < 100; ++attempt) {
    std::error_code error;
    if (remove_tree(folder, error) == 0 && !error) break;
    usleep(5000);
  }
  _exit(0);
}

}  // namespace

SweptFolder::SweptFolder(const fs::path& parent) : SweptFolder(parent, random_token()) {}

SweptFolder::SweptFolder(const fs::path& parent, const std::string& token)
    : path_(parent / ("kjudge-" + token.substr(0, 16))) {
  std::array<int, 2> ends{};
  require_system(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
  const Descriptor sweepers_end(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  sweeper_ = fork();
  require_system(sweeper_ >= 0, "cannot start a process");
  if (sweeper_ == 0) sweep(path_, ends[0]);
  require_system(mkdir(path_.c_str(), 0700) == 0 || errno == EEXIST,
                 ("cannot make " + path_.string()).c_str());
}

SweptFolder::~SweptFolder() {
  lifeline_.reset();
  while (waitpid(sweeper_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string pattern = parent / "scratch-XXXXXX";
  require_system(mkdtemp(pattern.data()) != nullptr, ("cannot make " + pattern).c_str());
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  remove_tree(path_, ignored);
}

fs::path temporary_folder() {
  std::error_code error;
  const fs::path folder = fs::temp_directory_path(error);
  return error ? "/tmp" : fs::absolute(folder);
}

fs::path shared_memory_folder() {
  constexpr std::uintmax_t least_bytes = 1 << 30;
  std::error_code error;
  const fs::space_info space = fs::space("/dev/shm", error);
  const bool serves = !error && space.available >= least_bytes && access("/dev/shm", W_OK) == 0;
  return serves ? "/dev/shm" : temporary_folder();
}

}  // namespace kj
