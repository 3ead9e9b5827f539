#include "engine/process/fork_servers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <re2/re2.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "base/system/clock.hpp"
#include "base/system/interrupt.hpp"
#include "worker/load_log.hpp"
#include "worker/protocol.hpp"

namespace kj {
namespace {

constexpr std::size_t most_servers = 4;
constexpr double import_timeout_s = 120;

ForkServers* current_servers = nullptr;

// Only a parent is told of every stop and resumption, so the judge adopts each fork as an orphan.
class Subreaper {
 public:
  Subreaper() {
    prctl(PR_GET_CHILD_SUBREAPER, &before_);
    is_in_force_ = prctl(PR_SET_CHILD_SUBREAPER, 1UL) == 0;
  }
  Subreaper(const Subreaper&) = delete;
  Subreaper& operator=(const Subreaper&) = delete;
  ~Subreaper() { prctl(PR_SET_CHILD_SUBREAPER, static_cast<unsigned long>(before_)); }

  explicit operator bool() const { return is_in_force_; }

 private:
  int before_ = 0;
  bool is_in_force_ = false;
};

bool is_own_child(pid_t process) {
  siginfo_t info{};
  return waitid(P_PID, process, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// A device's libraries and `ab`'s watch on imports must come before PyTorch, and ranks inherit more
// than their channel.
bool can_be_forked(const Launch& launch, const Solution& solution) {
  return solution.language == Language::python && !solution.has_device_tensors &&
         solution.libraries.empty() && solution.working_folder.empty() && launch.memory < 0 &&
         !launch.environment.contains(load_log_variable) &&
         !launch.environment.contains("KJUDGE_TREES");
}

// No library keeps what it read from these when it was imported.
bool is_set_after_fork(const std::string& variable) {
  return variable.starts_with("KJUDGE_") || variable == "HOME" || variable == "TMPDIR";
}

Launch server_launch(const Launch& worker, const Solution& solution, const Cpus& cpus) {
  Launch launch{.arguments = {fs::absolute(solution.interpreter), "-B", "-u",
                              library_folder() / "python/kjudge_fork_server.py",
                              library_folder() / "libkjudge_worker.so",
                              fmt::format("{}", fmt::join(cpus, ",")),
                              module_to_preload(read_if_present(solution.loadable))},
                .environment = worker.environment,
                .inherits = worker.inherits};
  std::erase_if(launch.environment,
                [](const auto& variable) { return is_set_after_fork(variable.first); });
  return launch;
}

// The working folder, the variables, "--" and any options of kjudge-confine.
Descriptor fork_order(const Launch& worker, const Solution& solution) {
  Words words{worker.folder};
  for (const auto& [name, value] : worker.environment) {
    if (is_set_after_fork(name)) words.push_back(fmt::format("{}={}", name, value));
  }
  words.emplace_back("--");
  if (worker.arguments[0] != fs::absolute(solution.interpreter))
    words.insert(words.end(), worker.arguments.begin() + 1,
                 std::ranges::find(worker.arguments, "--") + 1);
  return file_holding(join(words, std::string(1, '\0')));
}

}  // namespace

class ForkServers::Server {
 public:
  explicit Server(Launch launch)
      : launch_(std::move(launch)), environment_(environment_for(launch_)) {}

  [[nodiscard]] bool is_started_by(const Launch& launch) const {
    return launch.arguments == launch_.arguments && environment_for(launch) == environment_;
  }

  // 0 if it cannot. The worker that is then started afresh will say what is wrong, if anything is.
  pid_t fork(std::span<const int> files) {
    const Subreaper subreaper;
    if (is_broken_ || !subreaper) return 0;
    const bool is_new = !process_;
    if (is_new) start();
    pid_t worker = 0;
    try {
      if (send_request(channel_.get(), {}, files)) worker = await_worker();
    } catch (const Interrupted&) {
      process_.reset();
      throw;
    }
    if (worker > 0 && is_own_child(worker)) return worker;
    if (worker > 0) kill(worker, SIGKILL);
    process_.reset();
    is_broken_ = is_new;  // One that has worked before was killed, and gets another start.
    return 0;
  }

 private:
  void start() {
    std::array<int, 2> ends{};
    require_system(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0,
                   "socketpair");
    channel_ = Descriptor(ends[0]);
    const Descriptor its_end(ends[1]);
    Launch launch = launch_;
    launch.channel = its_end.get();
    process_.emplace(launch);
  }

  pid_t await_worker() {
    for (const double deadline_s = now_s() + import_timeout_s; now_s() < deadline_s;) {
      throw_if_interrupted();
      std::array<pollfd, 2> sources{{{channel_.get(), POLLIN, 0}, {process_->output(), POLLIN, 0}}};
      poll(sources.data(), sources.size(), 100);
      process_->read_output();
      if (sources[0].revents == 0) continue;
      pid_t worker = 0;
      return recv(channel_.get(), &worker, sizeof worker, 0) == sizeof worker ? worker : 0;
    }
    return 0;
  }

  Launch launch_;
  Words environment_;
  Descriptor channel_;
  std::optional<Process> process_;
  bool is_broken_ = false;
};

ForkServers::ForkServers() { current_servers = this; }
ForkServers::~ForkServers() { current_servers = nullptr; }

pid_t ForkServers::fork_worker(const Launch& launch, const Solution& solution, const Cpus& cpus,
                               int output) {
  if (current_servers == nullptr || !can_be_forked(launch, solution)) return 0;
  const Descriptor order = fork_order(launch, solution);
  return current_servers->server_for(server_launch(launch, solution, cpus))
      .fork(std::array{order.get(), launch.channel, output});
}

ForkServers::Server& ForkServers::server_for(const Launch& launch) {
  const auto found = std::ranges::find_if(
      servers_, [&](const Server& server) { return server.is_started_by(launch); });
  if (found != servers_.end()) {
    servers_.splice(servers_.begin(), servers_, found);
  } else {
    if (servers_.size() == most_servers) servers_.pop_back();
    servers_.emplace_front(launch);
  }
  return servers_.front();
}

std::string module_to_preload(const std::string& source) {
  static const RE2 any_import(R"(import|\bARRAYS\b)", RE2::Latin1);
  if (!RE2::PartialMatch(source, any_import)) return "torch";  // Its tensors are PyTorch's.
  for (const char* module : {"torch", "numpy"}) {
    const RE2 import(
        fmt::format(R"((?ms)\A(.*?)^(?:\xef\xbb\xbf)?(?:from|import(?: [\w. ]+,)*) +{}\b)", module),
        RE2::Latin1);
    std::string before;
    if (!RE2::PartialMatch(source, import, &before)) continue;
    // The file may be setting the library up, or the line may lie in a string.
    static const RE2 setting(R"(environ|putenv|sys\.|CDLL|LoadLibrary)", RE2::Latin1);
    static const RE2 strings(R"re((?s)""".*?"""|'''.*?''')re", RE2::Latin1);
    RE2::GlobalReplace(&before, strings, "");
    const bool is_quoted =
        before.find(R"(""")") != std::string::npos || before.find("'''") != std::string::npos;
    return is_quoted || RE2::PartialMatch(before, setting) ? "" : module;
  }
  return "";
}

}  // namespace kj
