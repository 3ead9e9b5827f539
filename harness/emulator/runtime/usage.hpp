// Who has used an allocation or a device variable, for the checks of missing waits.
#pragma once

#include "emulator/runtime/order.hpp"
#include "emulator/runtime/races.hpp"

namespace kj::emulator {

class Usage {
 public:
  /// The running kernel is about to touch `whole`. Returns the history of its first word.
  History* enter_kernel(Range whole);
  /// Whether a copy or a library call that the current work has not waited for used any of it.
  [[nodiscard]] bool is_contested() const;

  /// Reports a race of the current work's access, or the host's, with such a copy or call.
  void check_against_copies(Range touched, Access access) const;
  /// The same with kernels too, for an access that is not a kernel's.
  void check(Range touched, Access access) const;
  /// Checks an access by the current work, which is a copy or a library call, and remembers it.
  void use(Range touched, Access access);

 private:
  void check_against_kernels(Range touched, Access access) const;

  std::byte* first_word_ = nullptr;
  Reservation histories_;
  Clock kernels_;  ///< The last one on each stream.
  std::vector<Use> uses_;
};

}  // namespace kj::emulator
