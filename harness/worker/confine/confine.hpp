// The parts of kjudge-confine. Each throws std::system_error rather than confine by halves.
#pragma once

#include <string>
#include <vector>

namespace kj::confine {

struct Reach {
  std::vector<std::string> readable, listable, writable, devices;
};

/// From this version on, Landlock keeps signals inside the sandbox.
inline constexpr int signal_scope_abi = 6;

inline constexpr int cannot_confine_status = 125;

/// For the calling thread, and all that it goes on to start.
void confine(const Reach& reach, bool allows_sockets);
/// The same, by kjudge-confine's options, which end at "--" or at a null pointer.
void confine_as_told(char** words);

int landlock_abi();

/// Paths that do not exist are left out.
void restrict_files(const Reach& reach, int abi);

void restrict_system_calls(int abi, bool allows_sockets);

}  // namespace kj::confine
