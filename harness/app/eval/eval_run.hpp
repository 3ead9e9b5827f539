// Judges a set's solutions in batches, several at a time, and keeps each verdict for a later run.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "app/eval/child_judge.hpp"
#include "app/eval/problem_set.hpp"

namespace kj {

struct EvalPlan {
  std::string command;  ///< "check" or "run"
  Words options;        ///< For every child.
  Words device;         ///< More, for those that judge solutions.
  /// One for each job, with the arguments and the environment that keep it to its CPUs and GPU.
  std::vector<Launch> slots{};
  int threads = 1;  ///< That a job times with.
  std::size_t batch_size = 1;
  double budget_s = 0;  ///< For each solution of a batch.
  bool follows_links = false;
  fs::path scratch;
  fs::path state;            ///< The folder of stored verdicts.
  std::string conditions{};  ///< What a stored verdict depends on, beside the problem and solution.
};

class EvalRun {
 public:
  /// Takes the stored verdicts that still hold, or removes them if it `starts_afresh`.
  EvalRun(EvalPlan plan, std::vector<SetProblem> problems, bool starts_afresh);

  [[nodiscard]] std::int64_t waiting() const { return waiting_; }
  /// That of a stored verdict.
  [[nodiscard]] std::optional<std::uint64_t> earlier_seed() const { return earlier_seed_; }

  /// `on_judged` gets a problem with only the one solution that has just got its verdict.
  void judge(std::uint64_t seed, const std::function<void(const EvalProblem&)>& on_judged);

  /// Replaces the report's problems, solutions and results with what is known so far.
  void fill(Report& report) const;

 private:
  struct Entrant {
    std::size_t problem = 0, solution = 0;
    std::string key{};
    std::vector<Result> results{};
    std::vector<SolutionInfo> info{};
  };
  /// Solutions to one problem. If a child has failed on them, that is `setback`, and the next child
  /// tries the problem alone, to tell whose fault it was.
  struct Batch {
    std::vector<Entrant*> entrants;
    std::optional<ChildOutcome> setback{};
  };

  [[nodiscard]] fs::path file_of(const Entrant& entrant, bool is_late) const;
  [[nodiscard]] std::optional<Report> stored(const Entrant& entrant) const;
  void admit(Entrant& entrant, const std::string& problem_hash, bool starts_afresh);
  void make_batches();
  [[nodiscard]] Launch launch_for(const Batch& batch, std::size_t slot, std::uint64_t seed) const;
  void take(Batch batch, ChildOutcome outcome);
  void blame_solutions(const Batch& batch);
  void blame_problem(const Batch& batch, const std::string& fault);
  void record(Entrant& entrant, const Report& own, bool is_late = false);
  void settle(Entrant& entrant, const Report& own);

  EvalPlan plan_;
  std::vector<SetProblem> problems_;
  std::deque<Entrant> entrants_;
  std::deque<Batch> queue_;
  std::map<std::size_t, bool> is_sound_;  ///< Of the problems that have been tried alone.
  std::vector<const Entrant*> news_;
  std::vector<GpuInfo> gpus_;
  std::optional<std::uint64_t> earlier_seed_;
  std::int64_t waiting_ = 0;
};

}  // namespace kj
