#include "base/system/paths.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/system/text.hpp"

namespace kj {
namespace {

const fs::path& prefix() {
  static const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  return folder;
}

bool is_executable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string program_name() {
  const std::string wrapper = environment("KJUDGE_COMMAND");  // Set by run.sh.
  return wrapper.empty() ? program_invocation_name : wrapper;
}

std::string own_python() { return environment("KJUDGE_OWN_PYTHON"); }

std::string python_advice() { return "run " + program_name() + " peers, or pass --python"; }

fs::path library_folder() { return prefix() / "lib/kjudge"; }
fs::path share_folder() { return prefix() / "share/kjudge"; }
fs::path vendor_folder() { return library_folder() / "vendor"; }
fs::path include_folder() { return prefix() / "include"; }

fs::path user_cache_folder() {
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "kjudge";
  const std::string home = environment("HOME");
  return fs::path(home.empty() ? "/nonexistent" : home) / ".cache/kjudge";
}

fs::path build_cache_folder() {
  const std::string chosen = environment("KJUDGE_CACHE");
  fs::path folder = (chosen.empty() ? user_cache_folder() : fs::absolute(chosen)) / "builds";
  std::error_code error;
  fs::create_directories(folder, error);
  if (access(folder.c_str(), W_OK) == 0) return folder;

  // Code is loaded from here, so in a shared place the folder must be this user's alone.
  fs::path fallback = fs::temp_directory_path() / ("kjudge-" + std::to_string(getuid()));
  mkdir(fallback.c_str(), 0700);
  struct stat status{};
  if (lstat(fallback.c_str(), &status) != 0 || status.st_uid != getuid() ||
      status.st_mode != (S_IFDIR | 0700)) {
    throw std::runtime_error("cannot write to " + folder.string() +
                             " (set KJUDGE_CACHE to a writable folder)");
  }
  return fallback;
}

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_executable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  for (const std::string& folder : split(environment("PATH"), ':')) {
    if (const fs::path path = fs::path(folder) / name; is_executable(path))
      return fs::absolute(path);
  }
  return std::nullopt;
}

}  // namespace kj
