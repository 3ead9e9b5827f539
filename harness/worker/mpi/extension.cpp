// Makes a worker one rank of an MPI job.
#include "worker/extension.hpp"

#include <mpi.h>
#include <sys/socket.h>

#include <cstdio>
#include <cstdlib>

#include "base/system/process.hpp"
#include "worker/containment.hpp"
#include "worker/mpi/mpi_counters.hpp"

namespace kj::ranks {
namespace {

// MPI's own way to end would have the launcher kill the agents before they could say why.
[[noreturn]] void die_saying(const std::string& words) {
  auto& text = own_counters().last_words;
  words.copy(text.data(), text.size() - 1);
  std::fflush(nullptr);
  _exit(1);
}

void on_error(MPI_Comm* /*comm*/, int* code, ...) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  PMPI_Error_string(*code, text.data(), &length);
  const std::string call = own_counters().call.data();
  die_saying((call.empty() ? "an MPI call" : call) + " failed with " + text.data());
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Whoever can speak to the launcher can have it start any program, outside the sandbox. So the
// ranks make all their connections now, and those that MPI_Init made are replaced by dead ends.
void leave_the_launcher(MPI_Comm comm, int rank, int ranks, const std::vector<int>& sockets) {
  for (int step = 1; step < ranks; ++step) {
    PMPI_Sendrecv(nullptr, 0, MPI_BYTE, (rank + step) % ranks, 0, nullptr, 0, MPI_BYTE,
                  (rank + ranks - step) % ranks, 0, comm, MPI_STATUS_IGNORE);
  }
  PMPI_Barrier(comm);
  for (const int socket : sockets) {
    std::array<int, 2> ends{};
    require_system(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0 &&
                       dup2(ends[0], socket) == socket,
                   "cannot leave the launcher");
    close(ends[0]);
  }
}

// Those whose other end is another process's. Until MPI has sent something, they are the
// launcher's.
std::vector<int> outward_sockets() {
  std::vector<int> sockets;
  for (int descriptor = memory_descriptor; descriptor < sysconf(_SC_OPEN_MAX); ++descriptor) {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&address), &size) != 0) continue;
    ucred peer{};
    size = sizeof peer;
    getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (peer.pid != getpid()) sockets.push_back(descriptor);
  }
  return sockets;
}

class Rank final : public Extension {
 public:
  void adapt(std::span<kj_call> calls, const Setup& /*setup*/) override {
    for (kj_call& call : calls) {
      call.rank = rank_;
      call.ranks = ranks_;
      call.mpi_comm = PMPI_Comm_c2f(MPI_COMM_WORLD);
    }
  }

  void before(const Request& request, Reply& /*reply*/) override {
    if (request.step == Step::load) start();
    // So that every rank's clock is running before any rank works.
    if (request.step == Step::run) PMPI_Barrier(own_);
  }

  // A rank is stopped when it replies, and until all are done another may need it to make progress.
  void after(const Request& request, Reply& /*reply*/) override {
    if (request.step != Step::load && request.step != Step::prepare && request.step != Step::run &&
        request.step != Step::release)
      return;
    own_counters().has_returned = 1;
    PMPI_Barrier(own_);
  }

 private:
  void start() {
    own_counters().is_starting = 1;
    int provided = 0;
    PMPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    const bool is_confined = !variable(seal_variable).empty();
    const std::vector<int> to_launcher = is_confined ? outward_sockets() : std::vector<int>{};
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    if (std::to_string(rank_) != variable("RANK") ||
        std::to_string(ranks_) != variable("WORLD_SIZE"))
      throw Refusal{Status::skipped, "the launcher did not join the ranks (srun needs --mpi=pmix)"};
    MPI_Errhandler handler = nullptr;
    PMPI_Comm_create_errhandler(on_error, &handler);
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    PMPI_Comm_dup(MPI_COMM_WORLD, &own_);
    if (is_confined) leave_the_launcher(own_, rank_, ranks_, to_launcher);
    own_counters().is_starting = 0;
  }

  int rank_ = 0;
  int ranks_ = 1;
  MPI_Comm own_ = MPI_COMM_NULL;  // No call of the solution's can match one on this.
};

}  // namespace

MpiCounters& own_counters() {
  static const Mapping memory = [] {
    const Descriptor file(memory_descriptor);
    return Mapping(file.get(), sizeof(MpiCounters), PROT_READ | PROT_WRITE);
  }();
  return *reinterpret_cast<MpiCounters*>(memory.data());
}

}  // namespace kj::ranks

kj::Extension* kj_extension() {
  static kj::ranks::Rank rank;
  return &rank;
}

int MPI_Abort(MPI_Comm /*comm*/, int errorcode) {
  kj::ranks::die_saying("it called MPI_Abort with code " + std::to_string(errorcode));
}

// MPI is the harness's to start and end. Code that was a program of its own may still ask.
int MPI_Init(int* /*argc*/, char*** /*argv*/) { return MPI_SUCCESS; }
int MPI_Init_thread(int* /*argc*/, char*** /*argv*/, int /*required*/, int* provided) {
  return PMPI_Query_thread(provided);
}
int MPI_Finalize() { return MPI_SUCCESS; }

/// For kjudge_ranks.py: names the call that the rank is in, or none.
extern "C" KJ_EXPORT void kj_note_call(const char* name) {
  auto& call = kj::ranks::own_counters().call;
  std::snprintf(call.data(), call.size(), "%s", name);
}
