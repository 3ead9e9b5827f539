// The errors that end a command. Any other exception means that the harness or machine failed.
#pragma once

#include <cerrno>
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>

namespace kj {

enum ExitStatus {
  exit_ok = 0,
  exit_solution_failed = 1,
  exit_bad_input = 2,
  exit_inconclusive = 3
};

/// A bad option, name or file.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws errno, as the failure of `what`, unless `succeeded`.
inline void require_system(bool succeeded, const char* what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

inline std::string errno_text() { return std::generic_category().message(errno); }

}  // namespace kj
