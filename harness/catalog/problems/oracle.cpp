#include "catalog/problems/oracle.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/system/credentials.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/paths.hpp"
#include "kjudge/case.hpp"
#include "model/types/failure.hpp"

namespace kj {

Oracle& Oracle::of(const ProblemSource& source) {
  // Never destroyed, least of all by a fork. The reaper ends the processes.
  static auto* const all = new std::map<std::pair<pid_t, fs::path>, Oracle*>;
  Oracle*& oracle = (*all)[{getpid(), source.plugin}];
  if (oracle == nullptr) oracle = new Oracle(source);
  return *oracle;
}

Oracle::Oracle(const ProblemSource& source)
    : file_(source.plugin), shared_(memfd_create("kjudge-oracle", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  require_system(shared_ && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
                 "cannot start the reference");
  channel_ = Descriptor(ends[0]);
  const Descriptor its_end(ends[1]);
  auto variables = source.environment;
  variables["KJUDGE_ADVICE"] = python_advice();
  // Or PyTorch takes longer to fault each large temporary in than to compute it.
  variables["THP_MEM_ALLOC_ENABLE"] = "1";
  // Below 512 MiB they are not unmapped at all. The oracle trims its heap after each request.
  variables["GLIBC_TUNABLES"] =
      "glibc.malloc.mmap_threshold=0x20000000:glibc.malloc.trim_threshold=0x40000000:"
      "glibc.malloc.hugetlb=1";
  process_.emplace(
      Launch{{source.interpreter, "-B", "-u", library_folder() / "python/kjudge_oracle.py", file_},
             variables,
             its_end.get(),
             shared_.get()});
}

std::span<std::byte> Oracle::memory(std::int64_t bytes) {
  if (static_cast<std::size_t>(bytes) >= mapping_.size()) {
    require_system(ftruncate(shared_.get(), bytes + 1) == 0,
                   "cannot share memory with the reference");
    mapping_ = Mapping(shared_.get(), bytes + 1, PROT_READ | PROT_WRITE);
  }
  return {mapping_.data(), mapping_.size()};
}

nlohmann::json Oracle::ask(const nlohmann::json& request) {
  process_->signal_group(SIGCONT);
  const std::string line = request.dump() + "\n";
  send(channel_.get(), line.data(), line.size(), MSG_NOSIGNAL);
  nlohmann::json reply = nlohmann::json::parse(await_line());
  for (const char* complaint : {"missing", "broken", "invalid"}) {
    if (reply.contains(complaint)) reply[complaint] = without_credentials(reply[complaint]);
  }
  process_->signal_group(SIGSTOP);
  if (reply.contains("missing"))
    throw std::runtime_error(file_.string() + ": " + reply["missing"].get<std::string>());
  if (reply.contains("memory")) throw Failure{Verdict::skipped, "the reference ran out of memory"};
  if (reply.contains("broken")) throw UsageError(reply["broken"].get<std::string>());
  if (reply.contains("invalid")) throw InvalidCase(reply["invalid"].get<std::string>());
  return reply;
}

std::string Oracle::await_line() {
  constexpr std::size_t kept_bytes = 1000;
  std::string line, printed;
  while (!line.ends_with('\n')) {
    throw_if_interrupted();
    std::array<pollfd, 2> sources{{{channel_.get(), POLLIN, 0}, {process_->output(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), 100);
    printed += process_->read_output();
    printed.erase(0, printed.size() - std::min(printed.size(), kept_bytes));
    if (sources[0].revents == 0) continue;
    std::array<char, 1 << 16> buffer;
    const ssize_t count = read(channel_.get(), buffer.data(), buffer.size());
    if (count <= 0)
      throw std::runtime_error("the reference of " + file_.string() +
                               " died: " + without_credentials(std::string(trim(printed))));
    line.append(buffer.data(), count);
  }
  return line;
}

}  // namespace kj
