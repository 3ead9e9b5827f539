#include "worker/containment.hpp"

#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <ucontext.h>

#include <csignal>
#include <cstdio>

#include "worker/protocol.hpp"

namespace kj {
namespace {

int fault_channel = -1;

void filter_system_calls() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  if (filter == nullptr) return;
  seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
  // Else older kernels turn speculative store bypass off under a filter, which slows the solution.
  seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
  // Leaving the group seems to succeed, so that libraries which start daemons still work.
  for (const int call : {SCMP_SYS(setsid), SCMP_SYS(setpgid)})
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), call, 0);
  // With these the kernel would copy memory, or make the judge wait, for a worker that is stopped.
  for (const int call : {SCMP_SYS(io_uring_setup), SCMP_SYS(io_setup), SCMP_SYS(userfaultfd)}) {
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), call, 0);
  }
  // The judge takes a death by one of these for the machine's doing, so they become SIGSYS.
  const auto is = [](unsigned argument, int value) {
    return scmp_arg_cmp{argument, SCMP_CMP_MASKED_EQ, UINT32_MAX,
                        static_cast<std::uint32_t>(value)};
  };
  for (const int signal : {SIGKILL, SIGTERM}) {
    for (const pid_t target : {getpid(), 0, -getpid()})
      seccomp_rule_add(filter, SCMP_ACT_TRAP, SCMP_SYS(kill), 2, is(0, target), is(1, signal));
    seccomp_rule_add(filter, SCMP_ACT_TRAP, SCMP_SYS(tgkill), 2, is(0, getpid()), is(2, signal));
  }
  seccomp_load(filter);  // Fails under user-mode emulators, where the worker goes without.
  seccomp_release(filter);
}

void on_fault(int number, siginfo_t* info, [[maybe_unused]] void* context) {
  if (info->si_code > 0) {  // Raised by the CPU, not sent.
    Reply reply{.status = Status::fault,
                .fault_address = reinterpret_cast<std::uintptr_t>(info->si_addr)};
#if defined(__x86_64__)
    constexpr int page_fault = 14;
    const auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    if (registers[REG_TRAPNO] == page_fault)
      reply.fault_access = (registers[REG_ERR] & 2) != 0 ? Access::write : Access::read;
#endif
    send(fault_channel, &reply, sizeof reply, MSG_NOSIGNAL | MSG_DONTWAIT);
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void contain_worker() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // If the machine runs out of memory, the kernel should pick the worker and not the judge.
  if (std::FILE* score = std::fopen("/proc/self/oom_score_adj", "we")) {
    std::fputs("1000", score);
    std::fclose(score);
  }
  filter_system_calls();
}

void seal_worker() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  bool is_sealed = filter != nullptr && seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) == 0;
  seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
  for (const int call : {SCMP_SYS(socket), SCMP_SYS(connect), SCMP_SYS(bind), SCMP_SYS(listen),
                         SCMP_SYS(accept), SCMP_SYS(accept4), SCMP_SYS(memfd_create)})
    is_sealed = is_sealed && seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), call, 0) == 0;
  // With this flag, sending makes a connection.
  for (const auto& [call, flags] : {std::pair(SCMP_SYS(sendto), 3U), {SCMP_SYS(sendmsg), 2U}}) {
    const scmp_arg_cmp connects{flags, SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, MSG_FASTOPEN};
    is_sealed =
        is_sealed && seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), call, 1, connects) == 0;
  }
  is_sealed = is_sealed && seccomp_load(filter) == 0;
  seccomp_release(filter);
  if (!is_sealed) throw Refusal{Status::skipped, "the sandbox could not take its sockets away"};
  // A datagram socket that a library kept could still send to any address.
  for (int descriptor = 0; descriptor < sysconf(_SC_OPEN_MAX); ++descriptor) {
    int type = 0;
    socklen_t size = sizeof type;
    if (getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_DGRAM)
      close(descriptor);
  }
}

void report_faults(int channel) {
  fault_channel = channel;
  static std::array<char, 1 << 17> spare_stack;  // The fault may be a stack overflow.
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if ((stack.ss_flags & SS_DISABLE) != 0) {
    stack = {.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace kj
