// Carries out the judge's orders for one rank. The agent is trusted as the judge is: it holds the
// seed, the answers and the clock, and the solution runs in an ordinary worker, its child.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "engine/agent/rank_shard.hpp"
#include "engine/process/worker_binding.hpp"
#include "worker/mpi/mpi_counters.hpp"

namespace kj::ranks {

class Agent {
 public:
  /// `variables` are for the worker. The ranks of one host share `shared_folder`.
  Agent(int rank, std::map<std::string, std::string> variables, fs::path shared_folder);

  Answer obey(const Order& order);

 private:
  void carry_out(const order::Start& start, Answer& answer);
  void carry_out(const order::Open& open, Answer& answer);
  void carry_out(const order::SetUp& set_up, Answer& answer);
  void carry_out(const order::Prepare& prepare, Answer& answer);
  void carry_out(const order::Ready& ready, Answer& answer);
  void carry_out(const order::Run& run, Answer& answer);
  void carry_out(const order::Check& check, Answer& answer);
  void carry_out(const order::Release& release, Answer& answer);
  static void carry_out(const order::Measure& measure, Answer& answer);

  [[nodiscard]] MpiCounters& counters() const {
    return *reinterpret_cast<MpiCounters*>(counters_memory_.data());
  }
  [[nodiscard]] Activity activity() const;
  void explain(Failure& failure) const;

  int rank_;
  fs::path shared_folder_;
  std::map<std::string, std::string> variables_;
  Descriptor counters_file_;
  Mapping counters_memory_;
  order::Start start_{};
  std::shared_ptr<Worker> worker_;
  std::optional<RankShard> shard_;
  std::unique_ptr<WorkerBinding> binding_;
  int slots_ = 1;
  Alignment alignment_ = Alignment::aligned;
  Batch batch_;
  std::string label_;
};

}  // namespace kj::ranks
