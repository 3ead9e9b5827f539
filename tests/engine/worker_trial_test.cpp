// Rounds, on a back end whose samples are made up.
#include "engine/timing/worker_trial.hpp"

#include <gtest/gtest.h>

#include <set>

#include "engine/timing/probes.hpp"

namespace kj {
namespace {

constexpr double call_s = 1e-3;

// Each solution waits long for a CPU in so many of its first counted samples.
struct Script {
  std::map<const Solution*, int> stalls;
  bool is_counting = false;
  std::string content{};
  std::map<const Solution*, std::multiset<std::string>> seen{};
};

class ScriptedSolution : public PreparedSolution {
 public:
  ScriptedSolution(Script& script, const Solution& solution)
      : script_(script), solution_(&solution) {}
  Sample sample(Batch /*batch*/) override {
    if (!script_.is_counting) return {call_s};
    script_.seen[solution_].insert(script_.content);
    const double waited_s = script_.stalls[solution_]-- > 0 ? 50 * call_s : 0;
    return {.seconds = call_s + waited_s, .waited_s = waited_s};
  }
  void check_whole(int /*calls*/) override {}
  [[nodiscard]] std::optional<CallTrace> trace() const override { return std::nullopt; }
  Usage finish() override { return {}; }

 private:
  Script& script_;
  const Solution* solution_;
};

class ScriptedExecutor : public Executor {
 public:
  explicit ScriptedExecutor(Script& script) : script_(script) {}
  void load(const Content& content) override { script_.content = content.label; }
  std::unique_ptr<PreparedSolution> enter(const Solution& solution, int /*worker*/) override {
    return std::make_unique<ScriptedSolution>(script_, solution);
  }

 private:
  Script& script_;
};

class ScriptedBackend : public Backend {
 public:
  explicit ScriptedBackend(Script& script) : script_(script) {}
  [[nodiscard]] std::unique_ptr<Executor> open(const ExecutorPlan& /*plan*/,
                                               WorkerPool& /*pool*/) const override {
    return std::make_unique<ScriptedExecutor>(script_);
  }
  [[nodiscard]] std::unique_ptr<WorkerBinding> bind(std::shared_ptr<Worker> /*worker*/,
                                                    const WorkerBinding::Plan& /*plan*/,
                                                    const Settings& /*settings*/) const override {
    return nullptr;
  }
  [[nodiscard]] BatchRules batch_rules(const Solutions& /*solutions*/,
                                       const Settings& /*settings*/) const override {
    return {};
  }
  Ceilings ceilings(std::int64_t /*case_bytes*/, const BuildOptions& /*options*/,
                    const Settings& /*settings*/, std::vector<Ceilings>& /*known*/) const override {
    return {};
  }

 private:
  Script& script_;
};

TEST(WorkerTrial, TakesASampleAgainThatWasNearlyAllWaiting) {
  const Solution quiet, disturbed, starved;
  Script script{{{&quiet, 0}, {&disturbed, 3}, {&starved, 1000}}};
  std::array<Timed, 3> timed;
  timed[0].solution = &quiet;
  timed[1].solution = &disturbed;
  timed[2].solution = &starved;
  const Settings settings;
  WorkerPool pool(settings);
  const auto begin_round = [&](int) {
    script.is_counting = true;
    return 0.0;
  };
  play_trial({task_of(cpu_probe("read", 4096, settings)), ScriptedBackend(script),
              Sampling{.rounds = 1, .guarded_workers = 0}, Stopping{}, 0, call_s, begin_round},
             timed, pool);

  for (const Timed& one : timed) {
    EXPECT_FALSE(one.failure);
    ASSERT_EQ(one.samples.values.size(), 1);
    const std::multiset<std::string>& seen = script.seen[one.solution];
    EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), seen.size()) << "new inputs each time";
  }
  EXPECT_EQ(script.seen[&quiet].size(), 1);
  EXPECT_EQ(timed[1].samples.values[0], call_s);
  EXPECT_FALSE(timed[1].is_drowned_out());
  EXPECT_EQ(script.seen[&starved].size(), 5);
  EXPECT_TRUE(timed[2].is_drowned_out());
}

}  // namespace
}  // namespace kj
