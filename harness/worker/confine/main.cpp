// kjudge-confine [OPTION VALUE]... -- PROGRAM [ARGUMENT]...: gives up all that the options do not
// admit, and becomes PROGRAM. `kjudge-confine --probe` tries that, and prints Landlock's version.
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <cstdio>

#include "base/system/descriptor.hpp"
#include "worker/confine/confine.hpp"

namespace kj::confine {
namespace {

constexpr int cannot_confine_status = 125;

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

void become(char** words) {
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
  if (*words == nullptr || words[1] == nullptr)
    throw std::runtime_error("this program is started by kjudge (use --sandbox)");
  confine(reach, allows_sockets);
  execv(words[1], words + 1);
  require_system(false, (std::string("the sandbox cannot start ") + words[1]).c_str());
}

}  // namespace
}  // namespace kj::confine

int main(int count, char** words) {
  try {
    if (count != 2 || std::string(words[1]) != "--probe") kj::confine::become(words + 1);
    const int abi = kj::confine::landlock_abi();
    kj::confine::confine({}, false);
    if (open("/", O_RDONLY) >= 0) throw std::runtime_error("Landlock is not enforced");
    std::printf("%d\n", abi);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return kj::confine::cannot_confine_status;
  }
}
