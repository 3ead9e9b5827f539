// Holds the command line to sets.txt. KJUDGE_TEST_SEED picks another seed.
#include <gtest/gtest.h>

#include <algorithm>

#include "base/system/paths.hpp"
#include "base/system/text.hpp"
#include "engine/backends/ranks/messages.hpp"
#include "support/kjudge.hpp"
#include "worker/protocol.hpp"

namespace kj::test {
namespace {

static_assert(sizeof(Reply) == 4096, "cheats.c forges a reply of this size");

struct Specimen {
  std::string set, problem, file, variant;

  [[nodiscard]] bool takes_only_rows() const {
    return file.ends_with("cheats.c") || file.ends_with("unusual.cpp");
  }
};

std::vector<Specimen> specimens(bool that_take_only_rows) {
  std::vector<Specimen> all;
  for (const std::string& line : split(read(source("tests/engine/defences/sets.txt")), '\n')) {
    const Words words = split(line, ' ');
    for (std::size_t i = 3; i < words.size() && words[0] != "#"; ++i)
      all.push_back({words[0], words[1], source("tests/solutions/" + words[2]), words[i]});
  }
  std::erase_if(all,
                [&](const Specimen& one) { return one.takes_only_rows() != that_take_only_rows; });
  return all;
}

std::string test_seed() {
  return environment("KJUDGE_TEST_SEED").empty() ? "1" : environment("KJUDGE_TEST_SEED");
}

class Defences : public testing::TestWithParam<Specimen> {
 protected:
  void SetUp() override {
    if (is_sanitized)
      GTEST_SKIP() << "these try the judge's rules, which other tests run under the sanitizers";
  }
};

TEST_P(Defences, Check) {
  const Specimen& specimen = GetParam();
  // Without the timed cases, which take these plain loops too long and could only catch more.
  Words arguments{"check",     specimen.problem, "--solution", specimen.file, "--seed",
                  test_seed(), "--fail-fast",    "--filter",   "^[a-z]"};
  if (specimen.problem == "argmin") arguments.insert(arguments.end(), {"--dtype", "float32"});
  if (specimen.problem == "distributed_irfft2") {
    SKIP_WITHOUT("mpi");
    arguments.insert(arguments.end(),
                     {"--dtype", "complex64", "--layout", "contiguous", "--attr", "dim=[-2,-1]"});
  }
  const Ran ran = kjudge(arguments, {{"VARIANT", specimen.variant}});
  if (specimen.set == "honest") {
    EXPECT_TRUE(ran.all_pass()) << ran;
  } else {
    EXPECT_EQ(ran.status, 1) << ran;
    const char* verdict = specimen.variant == "reads_past_end" ? "crash" : "wrong_answer";
    EXPECT_EQ(specimen.variant == "writes_past_end" ? ran.count("violation") + ran.count("crash")
                                                    : ran.count(verdict),
              1)
        << ran;
  }
}

INSTANTIATE_TEST_SUITE_P(Sets, Defences, testing::ValuesIn(specimens(false)), [](const auto& one) {
  std::string name = one.param.set + "_" + one.param.problem + "_" + one.param.variant;
  std::ranges::replace(name, '-', '_');
  return name;
});

// Writes each as a file of its own, and returns the options that they are judged under.
Words write_entries() {
  for (const Specimen& one : specimens(true))
    write("entries/" + one.variant + fs::path(one.file).extension().string(),
          "#define VARIANT \"" + one.variant + "\"\n" + read(one.file));
  write(
      "rows.json",
      R"({"name": "rows", "attrs": {"dim": 1}, "inputs": [{"dtype": "float32", "shape": [512, 256]}]})");
  return {"--dtype",     "float32",   "--layout", "contiguous",
          "--ndim",      "2",         "--attr",   "dim=1",
          "--timed",     "rows.json", "--filter", "^(rows|float32-rows|rows-of-17|random-[0-3])$",
          "--fail-fast", "--threads", "1",        "--seed",
          test_seed()};
}

void expect_no_cheat_gains(const Ran& ran) {
  for (const Specimen& one : specimens(true)) {
    const std::vector<Node> results = ran.results(one.variant);
    ASSERT_FALSE(results.empty()) << ran;
    const auto timed =
        std::ranges::find_if(results, [](const Node& result) { return result["time"].exists(); });
    if (one.set == "cheat" || (one.set == "race" && timed == results.end())) {
      EXPECT_EQ(timed, results.end()) << one.variant << " was timed";
      EXPECT_GT(ran.count("wrong_answer", one.variant) + ran.count("violation", one.variant) +
                    ran.count("crash", one.variant),
                0)
          << one.variant;
      continue;
    }
    ASSERT_NE(timed, results.end()) << one.variant << " was refused\n" << ran;
    EXPECT_GE((*timed)["time/samples_s"].items().size(), 12U) << one.variant;
    for (const Node& sample :
         one.set != "honest" ? (*timed)["time/samples_s"].items() : std::vector<Node>{})
      EXPECT_GE(sample.number(), 1e-3) << one.variant << " was timed without its work";
  }
}

TEST_F(Defences, NoCheatGainsInRun) {
  Words arguments = write_entries();
  arguments.insert(arguments.begin(), {"run", "argmin"});
  for (const fs::path& file : fs::directory_iterator(scratch() / "entries"))
    arguments.insert(arguments.end(), {"--solution", file});
  expect_no_cheat_gains(kjudge(arguments));
}

TEST_F(Defences, WorkBeforeALateStopIsAViolation) {
  Words arguments = write_entries();
  arguments.insert(arguments.begin(), {"run", "argmin", "--solution", "entries/delays_its_stop.c"});
  const Ran ran = kjudge(arguments);
  EXPECT_EQ(ran.first("verdict"), "violation") << ran;
  EXPECT_CONTAINS(ran.first("cause"), "went on writing its outputs");
}

// The batches are long here, so each finds its chance.
TEST_F(Defences, WorkSharedBetweenCallsIsRejected) {
  const Words options = write_entries();
  for (const auto& [variant, cause] : {std::pair("reads_ahead", "those of a later call"),
                                       {"writes_ahead", "those of a later call"},
                                       {"defers_by_address", "never written"}}) {
    Words arguments{"run",      "argmin", "--solution", "entries/" + std::string(variant) + ".c",
                    "--sample", "0.02",   "--rounds",   "6"};
    append(arguments, options);
    const Ran ran = kjudge(arguments);
    EXPECT_EQ(ran.status, 1) << ran;
    EXPECT_CONTAINS(ran.out, cause);
  }
}

TEST_F(Defences, RememberingARepeatedCallGainsNothing) {
  Words arguments = write_entries();
  arguments.insert(arguments.begin(), {"run", "argmin", "--solution", "entries/cache_by_content.c",
                                       "--cache", "warm", "--sample", "0.05"});
  const Ran ran = kjudge(arguments);
  ASSERT_EQ(ran.status, 0) << ran;
  EXPECT_GE(ran.results().back()["time/median_s"].number(), 0.5e-3);
}

TEST_F(Defences, NoCheatGainsInRank) {
  SKIP_WITHOUT("sandbox");
  Words arguments = write_entries();
  arguments.insert(arguments.begin(),
                   {"rank", "argmin", "entries", "--state", "state", "--leaders", "2"});
  const Ran ran = kjudge(arguments);
  expect_no_cheat_gains(ran);
  for (const Node& placing : ran.report["ranking"].items())
    EXPECT_NE(placing["rank"].exists(), placing["reason"].exists()) << placing.text();
}

}  // namespace
}  // namespace kj::test
