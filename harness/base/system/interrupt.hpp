// Ctrl-C and its kin set a flag, so that the judge can save what it has before it ends.
#pragma once

#include <exception>

namespace kj {

struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// From now on SIGINT, SIGTERM and SIGHUP only set the flag, unless repeated a second later.
void defer_interrupts();

void throw_if_interrupted();

/// If a signal was deferred, ends the process by it, as the shell expects.
void deliver_interrupt();

}  // namespace kj
