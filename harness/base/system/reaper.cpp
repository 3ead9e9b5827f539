#include "base/system/reaper.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <set>

#include "base/system/descriptor.hpp"

namespace kj {
namespace {

// LLVM's and Intel's OpenMP, which PyTorch may bring, make this file and leave it when killed.
void remove_openmp_file(pid_t process) {
  const std::string name = std::to_string(process) + "_" + std::to_string(getuid());
  unlink(("/dev/shm/__KMP_REGISTERED_LIB_" + name).c_str());
}

[[noreturn]] void reap(int channel) {
  outlive_parent("kj-reaper", channel);
  std::set<pid_t> groups;
  for (pid_t message = 0; read(0, &message, sizeof message) == sizeof message;) {
    if (message > 0) groups.insert(message);
    if (message < 0 && groups.erase(-message) > 0) remove_openmp_file(-message);
  }
  for (const pid_t group : groups) kill(-group, SIGKILL);
  for (const pid_t group : groups) remove_openmp_file(group);
  _exit(0);
}

int channel() {
  static const Descriptor judges_end = [] {
    std::array<int, 2> ends{};
    require_system(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0,
                   "socketpair");
    const Descriptor reapers_end(ends[0]);
    const pid_t child = fork();
    require_system(child >= 0, "cannot start the reaper");
    if (child == 0) {
      close(ends[1]);
      reap(ends[0]);
    }
    return Descriptor(ends[1]);
  }();
  return judges_end.get();
}

void tell(pid_t message) { send(channel(), &message, sizeof message, MSG_NOSIGNAL); }

}  // namespace

void start_reaper() { channel(); }
void kill_when_judge_ends(pid_t group) { tell(group); }
void forget_group(pid_t group) { tell(-group); }

void outlive_parent(const char* name, int lifeline) {
  setsid();
  prctl(PR_SET_NAME, name);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_IGN);
  dup2(lifeline, 0);
  closefrom(1);
}

}  // namespace kj
