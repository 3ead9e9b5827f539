#include "worker/confine/confine.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>

#include "base/system/descriptor.hpp"

namespace kj::confine {
namespace {

void cap(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_max, value);
  require_system(setrlimit(resource, &limit) == 0, "cannot set a limit");
}

// Root keeps only the right to read what is admitted, whoever owns it.
void drop_privileges() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  require_system(syscall(SYS_capget, &header, sets.data()) == 0, "cannot read the capabilities");
  const std::uint32_t kept = sets[0].permitted & (1U << CAP_DAC_READ_SEARCH);
  sets = {{{kept, kept, 0}, {}}};
  require_system(syscall(SYS_capset, &header, sets.data()) == 0, "cannot drop the capabilities");
  require_system(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "cannot give up new privileges");
}

}  // namespace

void confine(const Reach& reach, bool allows_sockets) {
  const int abi = landlock_abi();
  // If the machine runs out of memory, the kernel should pick this process and not the judge.
  const Descriptor score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  [[maybe_unused]] const ssize_t written = write(score.get(), "1000", 4);
  cap(RLIMIT_CORE, 0);
  cap(RLIMIT_NOFILE, 4096);
  cap(RLIMIT_SIGPENDING, 4096);
  drop_privileges();
  restrict_files(reach, abi);
  restrict_system_calls(abi, allows_sockets);
}

void confine_as_told(char** words) {
  Reach reach;
  bool allows_sockets = false;
  for (; *words != nullptr && std::string(*words) != "--" && words[1] != nullptr; words += 2) {
    const std::string option = words[0];
    if (option == "--read") reach.readable.emplace_back(words[1]);
    if (option == "--list") reach.listable.emplace_back(words[1]);
    if (option == "--write") reach.writable.emplace_back(words[1]);
    if (option == "--device") reach.devices.emplace_back(words[1]);
    if (option == "--file-bytes") cap(RLIMIT_FSIZE, std::stoull(words[1]));
    if (option == "--memory") cap(RLIMIT_AS, std::stoull(words[1]));
    if (option == "--sockets") allows_sockets = true;
  }
  confine(reach, allows_sockets);
}

}  // namespace kj::confine
