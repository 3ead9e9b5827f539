// What /proc says about the members of a process group.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace kj {

std::vector<pid_t> group_members(pid_t group);
std::vector<pid_t> threads_of(pid_t process);

/// The CPU time of all the threads of a process; 0 if it is gone.
double cpu_time_s(pid_t process);

/// True if every thread is stopped or dead.
bool is_at_rest(pid_t process);

/// Where a thread last ran; -1 if it is gone.
int last_cpu_of(pid_t process, pid_t thread);

struct Memory {
  std::int64_t private_bytes = 0;  ///< Anonymous, resident or swapped.
  std::int64_t shared_bytes = 0;   ///< Resident shared memory.
  std::int64_t resident_bytes = 0;
  std::int64_t peak_resident_bytes = 0;
};

/// False under gVisor. There all resident memory counts as `shared_bytes`, and the peak is only
/// what is resident now.
bool has_memory_by_kind();

/// All 0 if the process is gone.
Memory memory_of(pid_t process);

/// Its share of anonymous, shared and swapped memory, each page divided among those who map it.
std::int64_t proportional_bytes(pid_t process);

}  // namespace kj
