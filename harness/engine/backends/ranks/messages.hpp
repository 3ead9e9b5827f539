// What the judge and a rank's agent say to each other. After a Hello and its proof, the judge sends
// an Order, and the agent heartbeats until it has an Answer.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "catalog/problems/project.hpp"
#include "engine/backends/ranks/cpu_assignment.hpp"
#include "engine/execution/executor.hpp"
#include "model/reports/machine_info.hpp"
#include "model/reports/result.hpp"
#include "model/types/solution.hpp"

namespace kj::ranks {

/// Holds a launch's secret. Open MPI passes on variables with this prefix, and srun passes on all.
inline constexpr const char* secret_variable = "OMPI_KJUDGE_SECRET";

/// Gives mpirun alone a folder for its files. MPI_Init refuses to see it.
inline constexpr const char* launcher_folder_variable = "OMPI_MCA_orte_local_tmpdir_base";

inline constexpr int heartbeat_s = 1;
/// After this long without a sign of the other side, each takes it for gone.
inline constexpr int silence_limit_s = 6;

struct Hello {
  int rank = 0;
  std::string nonce{};
  std::string proof{};
  RankHost host{};
};

/// Shows that `speaker`, "judge" or "agent", knows the secret, without giving it away.
std::string proof_of(const std::string& secret, const std::string& speaker, const Hello& hello);

namespace order {

/// Start the worker. `settings.cpus` are the rank's own.
struct Start {
  ProblemSource problem;
  Solution solution;
  Settings settings;
  int ranks_on_machine;
};

/// Take up a case, if its shares fit in memory.
struct Open {
  Case item;
  std::string hash;
  std::vector<ExpectedTensor> expect;
  int slots;
  Alignment alignment;
  std::string precision;
};

struct SetUp {};
struct Prepare {};

/// Make the inputs and poison the outputs.
struct Ready {
  Content content;
  Batch batch;
};

struct Run {
  std::optional<double> at_s;  ///< When to start, for a rank that shares the judge's clock.
  double after_s;              ///< For any other.
};

struct Check {
  bool is_whole;
};

struct Release {};

/// Measure the ceilings of `settings.cpus`, if there are any.
struct Measure {
  std::int64_t case_bytes;
  Settings settings;
};

}  // namespace order

using Order = std::variant<order::Start, order::Open, order::SetUp, order::Prepare, order::Ready,
                           order::Run, order::Check, order::Release, order::Measure>;

/// What the worker's extension saw during the last order.
struct Activity {
  bool has_returned = false;
  std::string call{};  ///< The communication call that it is in.
  std::int64_t bytes_sent = 0;
  std::int64_t messages_sent = 0;
  // Of the collectives on MPI_COMM_WORLD:
  std::int64_t collectives = 0;
  std::uint64_t collectives_hash = 0;
  std::string last_collective{};
};

struct Answer {
  bool is_heartbeat = false;
  std::string error{};  ///< If the agent itself failed.
  std::optional<Failure> failure{};
  bool has_worker = false;
  Activity activity{};
  Sample sample{};
  double late_s = 0;  ///< How long after the agreed time that sample began.
  std::optional<CallTrace> trace{};
  Usage usage{};
  std::optional<Ceilings> ceilings{};
};

std::string encode(const Hello& hello);
std::string encode(const Order& order);
std::string encode(const Answer& answer);
/// Nothing if the bytes are not a Hello: anyone may have sent them.
std::optional<Hello> decode_hello(const std::string& bytes);
Order decode_order(const std::string& bytes);
Answer decode_answer(const std::string& bytes);

}  // namespace kj::ranks
