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
  /// `variables` are for the worker. The ranks of one host share `team_folder`.
  Agent(int rank, std::map<std::string, std::string> variables, fs::path team_folder);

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

  [[nodiscard]] Board& board() const { return *reinterpret_cast<Board*>(board_memory_.data()); }
  [[nodiscard]] Activity activity() const;
  void explain(Failure& failure) const;

  int rank_;
  fs::path team_folder_;
  std::map<std::string, std::string> variables_;
  Descriptor board_file_;
  Mapping board_memory_;
  order::Start start_{};
  std::shared_ptr<Worker> worker_;
  std::optional<Holdings> holdings_;
  std::optional<Seat> seat_;
  int slots_ = 1;
  Placement placement_ = Placement::aligned;
  Batch batch_;
  std::string label_;
};

}  // namespace kj::ranks
