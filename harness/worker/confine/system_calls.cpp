// The system calls that confined code may make. Any other fails with ENOSYS, which makes libraries
// fall back on older calls. Left out are those that reach other processes, the network, a file's
// owner, mode or times (which Landlock does not guard), and memory that no process is charged for.
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <initializer_list>
#include <sstream>

#include "base/system/errors.hpp"
#include "worker/confine/confine.hpp"

namespace kj::confine {
namespace {

constexpr const char* harmless_calls =
    // Memory
    "brk mmap munmap mremap mprotect madvise msync mincore mlock munlock membarrier mbind "
    "get_mempolicy set_mempolicy "
    // Files, as far as Landlock lets them
    "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close "
    "close_range dup dup2 dup3 pipe pipe2 stat lstat fstat newfstatat statx statfs fstatfs access "
    "faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir creat mkdir "
    "mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync flock "
    "fadvise64 umask sendfile copy_file_range "
    // Sockets that it already has
    "sendmsg recvmsg sendto recvfrom shutdown getsockopt setsockopt getsockname getpeername "
    // Waiting
    "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait "
    "epoll_pwait2 eventfd eventfd2 futex nanosleep clock_nanosleep pause sched_yield wait4 waitid "
    "restart_syscall "
    // Its own processes and signals
    "fork vfork execve exit exit_group set_tid_address set_robust_list rseq arch_prctl seccomp "
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending "
    "sigaltstack signalfd4 alarm setitimer getitimer timer_create timer_settime timer_gettime "
    "timer_delete timerfd_create timerfd_settime timerfd_gettime sched_setaffinity "
    // Questions
    "getpid getppid gettid getuid geteuid getgid getegid getresuid getresgid getgroups getpgrp "
    "getpgid getsid getrlimit getrusage getpriority getcpu getrandom uname sysinfo times time "
    "gettimeofday clock_gettime clock_getres capget sched_getaffinity sched_getparam "
    "sched_getscheduler sched_get_priority_max sched_get_priority_min";

// The kernel reads these arguments as 32 bits, whatever the rest of the register holds.
scmp_arg_cmp has_bits(unsigned argument, std::uint32_t mask, std::uint32_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}
scmp_arg_cmp is(unsigned argument, std::int64_t value) {
  return has_bits(argument, ~0U, static_cast<std::uint32_t>(value));
}

class Filter {
 public:
  Filter() : context_(seccomp_init(SCMP_ACT_ERRNO(ENOSYS))) {
    require_system(context_ != nullptr, "seccomp is not available");
    // Else older kernels turn speculative store bypass off, which slows the solution.
    seccomp_attr_set(context_, SCMP_FLTATR_CTL_SSB, 1);
  }
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;
  ~Filter() { seccomp_release(context_); }

  /// Names that this architecture lacks are skipped.
  void allow(const char* names, std::initializer_list<scmp_arg_cmp> only_if = {},
             std::uint32_t action = SCMP_ACT_ALLOW) {
    std::istringstream list(names);
    for (std::string name; list >> name;) {
      const int number = seccomp_syscall_resolve_name(name.c_str());
      if (number < 0) continue;
      errno = -seccomp_rule_add_array(context_, action, number, only_if.size(), only_if.begin());
      require_system(errno == 0, "seccomp refuses a rule");
    }
  }

  void load() {
    errno = -seccomp_load(context_);
    require_system(errno == 0, "seccomp filters are not available");
  }

 private:
  scmp_filter_ctx context_;
};

void allow_opening(Filter& filter) {
  // Before its third version, Landlock lets a file that is opened for reading be truncated.
  for (const auto& [name, flags] : {std::pair("open", 1U), std::pair("openat", 2U)}) {
    filter.allow(name, {has_bits(flags, O_TRUNC, 0)});
    for (const int mode : {O_WRONLY, O_RDWR})
      filter.allow(name, {has_bits(flags, O_TRUNC | O_ACCMODE, O_TRUNC | mode)});
  }
  // Not F_SETOWN or F_SETLEASE, which signal or stall another process.
  for (const int command : {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK,
                            F_SETLK, F_SETLKW, F_GET_SEALS, F_GETPIPE_SZ})
    filter.allow("fcntl", {is(1, command)});
  for (const long request :
       std::initializer_list<long>{TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX})
    filter.allow("ioctl", {is(1, request)});
}

void allow_own_processes(Filter& filter, int abi) {
  constexpr std::uint32_t escapes = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET |
                                    CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP | CLONE_PARENT;
  filter.allow("clone", {has_bits(0, escapes, 0)});
  // Leaving the group seems to succeed, so that libraries which start daemons still work.
  filter.allow("setsid setpgid", {}, SCMP_ACT_ERRNO(0));
  filter.allow("prlimit64 sched_setscheduler sched_setparam", {is(0, 0)});
  // Not PR_SET_DUMPABLE, which would hide its memory from the judge's count.
  for (const int option : {PR_SET_NAME, PR_GET_NAME, PR_SET_PDEATHSIG, PR_SET_NO_NEW_PRIVS,
                           PR_GET_DUMPABLE, PR_CAPBSET_READ, PR_SET_TIMERSLACK, PR_SET_SECCOMP})
    filter.allow("prctl", {is(0, option)});
  // A datagram socket could send to any address.
  for (const int type : {SOCK_STREAM, SOCK_SEQPACKET})
    filter.allow("socketpair", {is(0, AF_UNIX), has_bits(1, 0xf, type)});
  if (abi >= signal_scope_abi) {
    filter.allow("kill tgkill tkill");
    return;
  }
  for (const pid_t own : {0, getpid(), -getpid()}) filter.allow("kill tgkill", {is(0, own)});
}

}  // namespace

void restrict_system_calls(int abi, bool allows_sockets) {
  Filter filter;
  filter.allow(harmless_calls);
  allow_opening(filter);
  allow_own_processes(filter, abi);
  if (allows_sockets) {
    // The worker gives these up before it loads the solution.
    filter.allow("socket connect bind listen accept accept4 memfd_create");
    // The questions of SIOCGIF..., and NVIDIA's: its own letter, and plain numbers for UVM.
    for (const std::uint32_t family : {0x8910U, 0x8920U, 0x8930U})
      filter.allow("ioctl", {has_bits(1, ~0xfU, family)});
    filter.allow("ioctl", {has_bits(1, 0xff00, 'F' << 8)});
    filter.allow("ioctl", {has_bits(1, ~0x300007ffU, 0)});
  }
  filter.load();
}

}  // namespace kj::confine
