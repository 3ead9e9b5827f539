#include "system/process_group.hpp"

#include <dirent.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <memory>

#include "system/files.hpp"
#include "system/text.hpp"

namespace kj {
namespace {

std::vector<pid_t> numbered_entries(const std::string& folder) {
  std::vector<pid_t> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (const int number = std::atoi(entry->d_name); number > 0) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

std::vector<pid_t> group_members(pid_t group) {
  std::vector<pid_t> members = numbered_entries("/proc");
  std::erase_if(members, [group](pid_t process) { return getpgid(process) != group; });
  return members;
}

std::vector<pid_t> threads_of(pid_t process) {
  return numbered_entries(fmt::format("/proc/{}/task", process));
}

double cpu_time_s(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) return 0;
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

bool is_at_rest(pid_t process) {
  return std::ranges::all_of(threads_of(process), [&](pid_t thread) {
    // The state follows the name, which is in brackets and may hold anything.
    const std::string stat = read_if_present(fmt::format("/proc/{}/task/{}/stat", process, thread));
    const std::size_t name_end = stat.rfind(") ");
    return name_end == std::string::npos ||
           std::string_view("TtZX").find(stat[name_end + 2]) != std::string_view::npos;
  });
}

std::int64_t proportional_bytes(pid_t process) {
  const std::string totals = read_if_present(fmt::format("/proc/{}/smaps_rollup", process));
  std::int64_t bytes = 0;
  for (const char* key : {"Pss_Anon", "Pss_Shmem", "SwapPss"})
    bytes += 1024 * std::atoll(field(totals, key).c_str());
  return bytes;
}

Memory memory_of(pid_t process) {
  const std::string status = read_if_present(fmt::format("/proc/{}/status", process));
  const auto bytes = [&](std::string_view key) {
    return 1024 * std::atoll(field(status, key).c_str());
  };
  return {bytes("RssAnon") + bytes("VmSwap"), bytes("RssShmem"), bytes("VmRSS"), bytes("VmHWM")};
}

}  // namespace kj
