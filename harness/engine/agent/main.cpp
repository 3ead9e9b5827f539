// kjudge-rank ADDRESS...: the agent of one rank. The judge has a launcher start it. It calls the
// judge back, obeys until that hangs up, and leaves nothing on its host.
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include <cstdio>
#include <mutex>
#include <thread>

#include "base/system/hash.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/machine.hpp"
#include "base/system/paths.hpp"
#include "base/system/reaper.hpp"
#include "catalog/toolchain/mpi.hpp"
#include "engine/agent/agent.hpp"
#include "engine/backends/ranks/rank_launch.hpp"

namespace kj::ranks {
namespace {

// While the main thread is busy, a second one tells the judge so, and interrupts the main one if
// the judge has gone. It sleeps through any order that takes less than a heartbeat.
class Pulse {
 public:
  explicit Pulse(const Link& link) : link_(link), thread_([this] { watch(); }) {}
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;
  ~Pulse() { shutdown(link_.descriptor(), SHUT_RD); }

  void begin_order() const { beat_every(heartbeat_s); }
  bool end_order(const Answer& answer) {
    beat_every(0);
    return send(answer);
  }

 private:
  void beat_every(int seconds) const {
    const itimerspec period{{seconds, 0}, {seconds, 0}};
    timerfd_settime(timer_.get(), 0, &period, nullptr);
  }

  bool send(const Answer& answer) {
    const std::scoped_lock lock(sending_);
    return link_.send(encode(answer));
  }

  void watch() {
    std::array<pollfd, 2> sources{{{link_.descriptor(), POLLRDHUP, 0}, {timer_.get(), POLLIN, 0}}};
    while (poll(sources.data(), sources.size(), -1) < 0 || sources[0].revents == 0) {
      std::uint64_t beats = 0;
      if (read(timer_.get(), &beats, sizeof beats) > 0) send({.is_heartbeat = true});
    }
    kill(getpid(), SIGTERM);
  }

  const Link& link_;
  Descriptor timer_{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)};
  std::mutex sending_;
  std::jthread thread_;
};

int rank_from_launcher() {
  for (const char* name :
       {own_rank_variable, "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const std::string value = environment(name); !value.empty()) return std::stoi(value);
  }
  throw std::runtime_error("the launcher gave this process no rank (it must start MPI programs)");
}

RankHost find_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  const Topology topology = find_topology();
  return {name.data(), machine_id(), topology.cpus, topology.default_threads};
}

// The judge may have addresses that mean another machine here, so it too must show the secret.
Link call_judge(const Words& addresses, const std::string& secret, int rank,
                const fs::path& folder) {
  for (const std::string& address : addresses) {
    Link link = connect_to(address);
    if (!link) continue;
    Hello hello{.rank = rank, .nonce = random_token(), .host = find_host()};
    hello.proof = proof_of(secret, "agent", hello);
    hello.host.rendezvous =
        address.starts_with('@')
            ? "file://" + (folder / "rendezvous").string()
            : fmt::format("tcp://{}:{}", interface_of(link).address, free_port());
    if (link.send(encode(hello)) &&
        link.receive(1000 * silence_limit_s) == proof_of(secret, "judge", hello))
      return link;
  }
  throw std::runtime_error("cannot reach the judge at " + join(addresses, " or "));
}

std::map<std::string, std::string> worker_variables(const Link& link, const fs::path& folder) {
  std::map<std::string, std::string> variables{
      {"OMPI_MCA_btl_vader_backing_directory", folder},
      {"OMPI_MCA_btl_sm_backing_directory", folder},  // The same, in Open MPI 5.
      {"OMPI_MCA_osc_sm_backing_directory", folder},
      {"OMPI_MCA_osc_rdma_backing_directory", folder},
      {"OMPI_MCA_opal_signal", ""}};  // The worker reports its own faults.
  if (environment("GLOO_SOCKET_IFNAME").empty())
    variables["GLOO_SOCKET_IFNAME"] = interface_of(link).name;
  return variables;
}

void serve(const Words& addresses) {
  const std::string secret = environment(secret_variable);
  if (secret.empty() || addresses.empty())
    throw std::runtime_error("this program is started by kjudge (use kjudge check --ranks N)");
  unsetenv(secret_variable);
  unsetenv(launcher_folder_variable);
  const int rank = rank_from_launcher();
  start_reaper();
  defer_interrupts();
  Link link;  // Closed last, which tells the judge that the host is clear.
  const SweptFolder folder(shared_memory_folder(), sha256(secret));
  link = call_judge(addresses, secret, rank, folder.path());
  Agent agent(rank, worker_variables(link, folder.path()), folder.path());
  Pulse pulse(link);
  while (const std::optional<std::string> message = link.receive(-1)) {
    pulse.begin_order();
    if (!pulse.end_order(agent.obey(decode_order(*message)))) break;
  }
}

}  // namespace
}  // namespace kj::ranks

int main(int count, char** values) {
  try {
    kj::ranks::serve({values + 1, values + count});
  } catch (const kj::Interrupted&) {
    return kj::exit_ok;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kjudge-rank: %s\n", error.what());
    return kj::exit_inconclusive;
  }
  return kj::exit_ok;
}
