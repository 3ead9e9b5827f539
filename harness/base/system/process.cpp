#include "base/system/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cstring>

#include "base/system/clock.hpp"
#include "base/system/credentials.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/reaper.hpp"

namespace kj {
namespace {

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Launch& launch, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (launch.channel >= 0)
    posix_spawn_file_actions_adddup2(&actions, launch.channel, channel_descriptor);
  // A copy, since the channel may have taken the original's number.
  const Descriptor memory(fcntl(launch.memory, F_DUPFD_CLOEXEC, memory_descriptor + 1));
  if (memory) posix_spawn_file_actions_adddup2(&actions, memory.get(), memory_descriptor);
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(
      &actions, channel_descriptor + (launch.channel >= 0 ? 1 : 0) + (memory ? 1 : 0));

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  Words arguments = launch.arguments;
  Words entries = environment_for(launch);
  pid_t id = 0;
  const int error = posix_spawn(&id, arguments[0].c_str(), &actions, &attributes,
                                pointers_to(arguments).data(), pointers_to(entries).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + arguments[0]);
  return id;
}

}  // namespace

Words environment_for(const Launch& launch) {
  Words entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    const bool is_inherited =
        launch.inherits == Inherits::everything ||
        (launch.inherits == Inherits::no_credentials && !is_credential(name, *entry));
    if ((is_inherited || is_passed_on(name)) && !launch.environment.contains(name))
      entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : launch.environment)
    entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::string Ending::text() const {
  if (signal == 0) return fmt::format("exited with status {}", status);
  const char* name = sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("was killed by signal {}", signal);
  return fmt::format("was killed by SIG{} ({})", name, sigdescr_np(signal));
}

Process::Process(const Launch& launch, const Shortcut& shortcut) {
  start_reaper();
  std::signal(SIGCHLD, SIG_DFL);  // If it was inherited as ignored, children would vanish unseen.
  std::array<int, 2> ends{};
  require_system(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
  output_ = Descriptor(ends[0]);
  const Descriptor writing_end(ends[1]);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  if (shortcut) id_ = shortcut(writing_end.get());
  if (id_ == 0) id_ = spawn(launch, writing_end.get());
  kill_when_judge_ends(id_);
}

Process::~Process() {
  signal_group(SIGKILL);
  forget_group(id_);
  // With any orphans of the group that came to this process while it was a subreaper.
  while (waitpid(-id_, nullptr, 0) > 0 || errno == EINTR) {
  }
}

std::string Process::read_output() {
  if (!output_) return "";
  std::array<char, 1 << 16> buffer;
  const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
  if (count == 0) output_.reset();
  return count > 0 ? std::string(buffer.data(), count) : "";
}

void Process::signal_group(int number) const { kill(-id_, number); }

std::optional<Ending> Process::ending() const {
  siginfo_t info{};
  if (waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
    return std::nullopt;
  return info.si_code == CLD_EXITED ? Ending{.status = info.si_status}
                                    : Ending{.signal = info.si_status};
}

Finished run_to_end(const Launch& launch, double timeout_s, std::size_t output_limit) {
  Process process(launch);
  Finished finished;
  for (const double deadline = now_s() + timeout_s; now_s() < deadline;) {
    throw_if_interrupted();
    finished.ending = process.ending();
    const std::string piece = process.read_output();
    finished.output += piece.substr(0, output_limit - finished.output.size());
    if (!piece.empty()) continue;
    if (finished.ending) break;
    pollfd readable{process.output(), POLLIN, 0};
    poll(&readable, 1, process.output() < 0 ? 1 : 50);
  }
  return finished;
}

}  // namespace kj
