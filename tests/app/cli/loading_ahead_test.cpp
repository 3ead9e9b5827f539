// Workers that load before they are wanted are the ones that get used, and none runs beside a
// clock.
#include <gtest/gtest.h>

#include <algorithm>

#include "app/judging/builds.hpp"
#include "app/judging/preloader.hpp"
#include "base/system/files.hpp"
#include "base/system/process_group.hpp"
#include "base/system/reaper.hpp"
#include "support/kjudge.hpp"

namespace kj::test {
namespace {

using Processes = std::vector<pid_t>;

class LoadingAhead : public testing::Test {
 protected:
  void plan(const Words& problems, const std::string& solution) {
    job.selection = {.problems = problems,
                     .solutions = {solution},
                     .case_files = {},
                     .filter = {},
                     .random_cases = 0};
    job.settings = {.cpus = affinity(), .memory_limit_bytes = std::int64_t{8} << 30};
    job.thread_counts = {1};
    plans = make_plans(job.selection, 1);
    for (ProblemPlan& one : plans) build_for(one.solutions[0], *one.problem, job);
    start_reaper();
    others_ = children();
  }

  [[nodiscard]] Processes children() const {
    Processes found;
    for (const std::string& word : split(read_file("/proc/thread-self/children"), ' ')) {
      if (!word.empty() && std::ranges::count(others_, std::stoi(word)) == 0)
        found.push_back(std::stoi(word));
    }
    return found;
  }

  Job job;
  std::vector<ProblemPlan> plans;

 private:
  Processes others_;
};

TEST_F(LoadingAhead, AShippedSolutionsNextWorkerIsFreshAndEndsBeforeTiming) {
  plan({"argmin"}, "cpu");
  WorkerPool pool(job.settings);
  const auto use_one = [&] { return pool.get(*plans[0].problem, plans[0].solutions[0], 0)->id(); };
  pool.load_ahead(true);
  const pid_t first = use_one();
  const Processes waiting = children();
  EXPECT_NE(waiting, Processes{first});
  EXPECT_EQ(waiting, Processes{use_one()});

  pool.load_ahead(false);
  use_one();
  EXPECT_EQ(children(), Processes{});
}

TEST_F(LoadingAhead, AUsersSolutionWaitsUntilItIsWanted) {
  plan({"argmin"}, built("lib/kjudge/solutions/argmin/cpu.so"));
  WorkerPool pool(job.settings);
  pool.load_ahead(true);
  pool.get(*plans[0].problem, plans[0].solutions[0], 0);
  EXPECT_EQ(children(), Processes{});
}

TEST_F(LoadingAhead, TheNextProblemsInterpreterIsStoppedAndThenHandedOver) {
  SKIP_WITHOUT("torch");
  plan({"argmin", "mvn_log_prob"}, "torch_eager");
  Preloader preloader(job, plans);
  WorkerPool first(job.settings);
  preloader.move_on(plans[0], first);
  preloader.finish();
  const Processes waiting = children();
  ASSERT_EQ(waiting.size(), 1);
  EXPECT_TRUE(is_at_rest(waiting[0]));

  WorkerPool second(job.settings);
  preloader.move_on(plans[1], second);
  EXPECT_EQ(second.get(*plans[1].problem, plans[1].solutions[0], 0)->id(), waiting[0]);
}

}  // namespace
}  // namespace kj::test
