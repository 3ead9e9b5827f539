// The kernel's interface is restated here, since Debian 12's headers stop at its second version.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cstdint>

#include "base/system/descriptor.hpp"
#include "worker/confine/confine.hpp"

namespace kj::confine {
namespace {

using Rights = std::uint64_t;

constexpr Rights execute = 1 << 0;
constexpr Rights write_file = 1 << 1;
constexpr Rights read_file = 1 << 2;
constexpr Rights read_folder = 1 << 3;
constexpr Rights remove_folder = 1 << 4;
constexpr Rights remove_file = 1 << 5;
constexpr Rights make_folder = 1 << 7;
constexpr Rights make_file = 1 << 8;
constexpr Rights move_between_folders = 1 << 13;
constexpr Rights truncate_file = 1 << 14;
constexpr Rights control_device = 1 << 15;
constexpr Rights file_rights = execute | write_file | read_file | truncate_file | control_device;

constexpr Rights abstract_sockets_and_signals = 3;
constexpr int path_beneath_rule = 1;
constexpr unsigned ask_for_version = 1;

struct Ruleset {
  Rights files, network, scopes;
};

struct [[gnu::packed]] PathBeneath {
  Rights allowed;
  std::int32_t descriptor;
};

Rights known_rights(int abi) {
  const int count = abi >= 5 ? 16 : abi >= 3 ? 15 : abi == 2 ? 14 : 13;
  return (Rights{1} << count) - 1;
}

void allow(const Descriptor& ruleset, const std::string& path, Rights rights) {
  // A rule on /proc lasts only while something holds its entry, so those stay open.
  const bool must_stay = path.starts_with("/proc/");
  const int descriptor = open(path.c_str(), O_PATH | (must_stay ? 0 : O_CLOEXEC));
  struct stat status{};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) return;
  const Descriptor closer(must_stay ? -1 : descriptor);
  const PathBeneath rule{S_ISDIR(status.st_mode) ? rights : rights & file_rights, descriptor};
  require_system(syscall(SYS_landlock_add_rule, ruleset.get(), path_beneath_rule, &rule, 0) == 0,
                 ("Landlock cannot admit " + path).c_str());
}

}  // namespace

int landlock_abi() {
  const long abi = syscall(SYS_landlock_create_ruleset, nullptr, 0, ask_for_version);
  require_system(abi > 0, "Landlock is not available (it needs Linux 5.13, with landlock in lsm=)");
  return static_cast<int>(abi);
}

void restrict_files(const Reach& reach, int abi) {
  const Rights known = known_rights(abi);
  const Ruleset handled{known, 0, abi >= signal_scope_abi ? abstract_sockets_and_signals : 0};
  const Descriptor ruleset(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  require_system(static_cast<bool>(ruleset), "Landlock cannot make a ruleset");

  constexpr Rights reading = execute | read_file | read_folder;
  constexpr Rights writing = write_file | truncate_file | remove_folder | remove_file |
                             make_folder | make_file | move_between_folders;
  allow(ruleset, "/proc/self", read_file | read_folder);
  for (const std::string& path : reach.readable) allow(ruleset, path, reading);
  for (const std::string& path : reach.listable) allow(ruleset, path, read_folder);
  for (const std::string& path : reach.writable) allow(ruleset, path, (reading | writing) & known);
  for (const std::string& path : reach.devices)
    allow(ruleset, path, (read_file | write_file | truncate_file | control_device) & known);
  require_system(syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0,
                 "Landlock cannot be enforced");
}

}  // namespace kj::confine
