#include "base/system/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>

#include "base/system/clock.hpp"

namespace kj {
namespace {

std::atomic<int> deferred_signal = 0;
std::atomic<double> deferred_at_s = 0;

// A signal that comes again at once is an echo, as from a wrapper that passes it on. One that comes
// later is from someone who has waited long enough.
void defer(int number) {
  if (deferred_signal.exchange(number) == 0) {
    deferred_at_s = now_s();
  } else if (now_s() > deferred_at_s + 1) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}  // namespace

void defer_interrupts() {
  struct sigaction action{};
  action.sa_handler = defer;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction previous{};
  sigaction(SIGHUP, nullptr, &previous);
  if (previous.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // ignored under nohup
  // A reader that went away, as in `kjudge run | head`, must not cost the report.
  std::signal(SIGPIPE, SIG_IGN);
}

void throw_if_interrupted() {
  if (deferred_signal != 0) throw Interrupted();
}

void deliver_interrupt() {
  if (deferred_signal == 0) return;
  std::fflush(nullptr);
  std::signal(deferred_signal, SIG_DFL);
  std::raise(deferred_signal);
}

}  // namespace kj
