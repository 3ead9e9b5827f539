#include "catalog/sandbox/sandboxed_process.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/system/paths.hpp"
#include "base/system/process_group.hpp"
#include "sdk/affinity.hpp"
#include "worker/containment.hpp"

namespace kj {
namespace {

std::set<fs::path> real_paths(const Paths& paths) {
  std::set<fs::path> real;
  for (const fs::path& path : paths) {
    std::error_code absent;
    if (fs::path found = fs::canonical(path, absent); !absent) real.insert(std::move(found));
  }
  return real;
}

// Landlock only admits, so a folder above a hidden one is admitted entry by entry.
void admit_around(const fs::path& path, const std::set<fs::path>& hidden, Words& arguments) {
  if (std::ranges::none_of(hidden, [&](const fs::path& one) { return is_below(one, path); })) {
    append(arguments, {"--read", path});
    return;
  }
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
    if (!entry.is_symlink(ignored) && !hidden.contains(entry.path()))
      admit_around(entry.path(), hidden, arguments);
  }
}

// A file that was removed while open still takes room.
std::int64_t removed_bytes(pid_t process, dev_t file_system) {
  std::int64_t bytes = 0;
  std::error_code error;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", process), error);
       entry != fs::directory_iterator(); entry.increment(error)) {
    struct stat file{};
    if (stat(entry->path().c_str(), &file) == 0 && file.st_dev == file_system && file.st_nlink == 0)
      bytes += file.st_size;
  }
  return bytes;
}

}  // namespace

Launch confined(Launch launch, const Sandbox& sandbox, const fs::path& scratch) {
  Words arguments{library_folder() / "kjudge-confine", "--write", scratch, "--file-bytes",
                  std::to_string(sandbox.info.limits.scratch_bytes)};
  const std::set<fs::path> hidden = real_paths(sandbox.hidden);
  for (const fs::path& path : real_paths(sandbox.readable)) admit_around(path, hidden, arguments);
  for (const fs::path& path : sandbox.listable) append(arguments, {"--list", path});
  for (const fs::path& path : sandbox.writable) append(arguments, {"--write", path});
  for (const fs::path& path : sandbox.devices) append(arguments, {"--device", path});
  if (sandbox.address_space_bytes > 0)
    append(arguments, {"--memory", std::to_string(sandbox.address_space_bytes)});
  if (sandbox.starts_with_sockets) {
    append(arguments, {"--sockets", "yes"});
    launch.environment[seal_variable] = "1";
  }
  arguments.emplace_back("--");
  launch.arguments.insert(launch.arguments.begin(), arguments.begin(), arguments.end());
  launch.inherits = Inherits::nothing;
  launch.environment.insert(sandbox.variables.begin(), sandbox.variables.end());
  launch.environment["HOME"] = launch.environment["TMPDIR"] = scratch;
  return launch;
}

SandboxedProcess::SandboxedProcess(Sandbox sandbox)
    : sandbox_(std::move(sandbox)), scratch_(sandbox_.scratch_parent) {}

Launch SandboxedProcess::confine(Launch launch) const {
  launch.folder = scratch_.path();
  return confined(std::move(launch), sandbox_, scratch_.path());
}

std::optional<std::string> SandboxedProcess::breach(const std::vector<pid_t>& members) const {
  const SandboxLimits& limits = sandbox_.info.limits;
  if (std::ssize(members) > limits.processes)
    return fmt::format("it had more than {} processes", limits.processes);
  std::int64_t threads = 0;
  for (const pid_t member : members) threads += std::ssize(threads_of(member));
  if (threads > limits.threads) return fmt::format("it had more than {} threads", limits.threads);
  return file_breach(members);
}

std::optional<std::string> SandboxedProcess::file_breach(const std::vector<pid_t>& members) const {
  const SandboxLimits& limits = sandbox_.info.limits;
  struct stat file{};
  stat(scratch_.path().c_str(), &file);
  std::int64_t bytes = 0;
  for (const pid_t member : members) bytes += removed_bytes(member, file.st_dev);
  int files = 0;
  Paths folders = sandbox_.writable;
  folders.push_back(scratch_.path());
  for (const fs::path& folder : folders) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error); entry != end(entry);
         entry.increment(error)) {
      if (++files > limits.scratch_files)
        return fmt::format("it made more than {} files", limits.scratch_files);
      if (lstat(entry->path().c_str(), &file) == 0) {
        bytes += std::min<std::int64_t>(file.st_size, 512 * file.st_blocks);
      } else if (errno != ENOENT) {
        return "it made a file that cannot be measured";
      }
    }
    if (error && error != std::errc::no_such_file_or_directory)
      return "it made a folder that cannot be listed";
  }
  if (bytes <= limits.scratch_bytes) return std::nullopt;
  return fmt::format("it wrote more than {} of files", bytes_text(limits.scratch_bytes));
}

void SandboxedProcess::note_affinity(const std::vector<pid_t>& members) {
  affinities_.clear();
  for (const pid_t member : members) {
    for (const pid_t thread : threads_of(member)) affinities_[thread] = affinity(thread);
  }
}

void SandboxedProcess::restore_affinity() const {
  for (const auto& [thread, cpus] : affinities_) {
    if (affinity(thread) != cpus) set_affinity(cpus, thread);
  }
}

int probe_sandbox() {
  const Finished finished = run_to_end({{library_folder() / "kjudge-confine", "--probe"}}, 60);
  if (finished.succeeded()) return std::stoi(finished.output);
  const std::string said(trim(finished.output));
  throw std::runtime_error(said.empty() ? "a confined process did not run" : said);
}

}  // namespace kj
