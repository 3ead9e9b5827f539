#include "base/system/process_group.hpp"

#include <dirent.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "base/system/cpu_clock.hpp"
#include "base/system/files.hpp"
#include "base/system/text.hpp"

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

// The fields of proc_pid_stat(5) from the state on. The name before them may hold anything.
Words stat_after_name(pid_t process, pid_t thread) {
  const std::string stat = read_if_present(fmt::format("/proc/{}/task/{}/stat", process, thread));
  const std::size_t name_end = stat.rfind(") ");
  return name_end == std::string::npos ? Words{} : split(stat.substr(name_end + 2), ' ');
}

// How many processes and threads the machine has ever started. 0 where that is not kept up to date,
// as under gVisor.
std::int64_t count_of_forks() {
  const auto read = [] {
    return std::atoll(field(read_if_present("/proc/stat"), "processes").c_str());
  };
  static const bool is_live = [&] {
    const std::int64_t before = read();
    std::thread([] {}).join();
    return read() > before;
  }();
  return is_live ? read() : 0;
}

}  // namespace

std::vector<pid_t> group_members(pid_t group) {
  // This is asked after every request, and a walk of /proc can take longer than the request. A
  // session's leader that was alone is alone until something is forked.
  thread_local std::pair<pid_t, std::int64_t> last_alone;
  const std::pair now(group, count_of_forks());
  if (now == last_alone && now.second > 0 && getsid(group) == group) return {group};
  std::vector<pid_t> members = numbered_entries("/proc");
  std::erase_if(members, [group](pid_t process) { return getpgid(process) != group; });
  if (members == std::vector{group}) last_alone = now;
  return members;
}

std::vector<pid_t> threads_of(pid_t process) {
  return numbered_entries(fmt::format("/proc/{}/task", process));
}

double cpu_time_s(pid_t process) {
  clockid_t clock{};
  return clock_getcpuclockid(process, &clock) == 0 ? cpu_clock_s(clock) : 0;
}

bool is_at_rest(pid_t process) {
  return std::ranges::all_of(threads_of(process), [&](pid_t thread) {
    const Words fields = stat_after_name(process, thread);
    return fields.empty() || fields[0].find_first_of("TtZX") == 0;
  });
}

int last_cpu_of(pid_t process, pid_t thread) {
  constexpr std::size_t processor = 36;
  const Words fields = stat_after_name(process, thread);
  return fields.size() > processor ? std::atoi(fields[processor].c_str()) : -1;
}

bool has_memory_by_kind() {
  static const bool has = !field(read_if_present("/proc/self/status"), "RssAnon").empty();
  return has;
}

std::int64_t proportional_bytes(pid_t process) {
  std::int64_t bytes = 0;
  if (has_memory_by_kind()) {
    const std::string totals = read_if_present(fmt::format("/proc/{}/smaps_rollup", process));
    for (const char* key : {"Pss_Anon", "Pss_Shmem", "SwapPss"})
      bytes += 1024 * std::atoll(field(totals, key).c_str());
    return bytes;
  }
  bool is_shared = false;
  for (const std::string& line :
       split(read_if_present(fmt::format("/proc/{}/smaps", process)), '\n')) {
    // A mapping starts with a line such as "7f00-7f40 rw-s ...", and its sizes follow.
    const Words words = split(line, ' ');
    if (words.size() > 1 && !words[0].ends_with(':')) is_shared = words[1].ends_with('s');
    bytes += 1024 * std::atoll(field(line, is_shared ? "Pss:" : "Anonymous:").c_str());
  }
  return bytes;
}

Memory memory_of(pid_t process) {
  const std::string status = read_if_present(fmt::format("/proc/{}/status", process));
  const auto bytes = [&](std::string_view key) -> std::int64_t {
    return 1024 * std::atoll(field(status, key).c_str());
  };
  const std::int64_t resident = bytes("VmRSS");
  return {bytes("RssAnon") + bytes("VmSwap"), has_memory_by_kind() ? bytes("RssShmem") : resident,
          resident, std::max(resident, bytes("VmHWM"))};
}

}  // namespace kj
