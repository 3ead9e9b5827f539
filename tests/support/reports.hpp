// Made-up reports, whose truth is known.
#pragma once

#include <fmt/format.h>

#include "kjudge/random.hpp"
#include "model/reports/report.hpp"
#include "model/reports/report_file.hpp"
#include "support/fixtures.hpp"

namespace kj::test {

struct MadeUp {
  double slowdown = 1;  ///< Of `cpu` alone.
  double drift = 1;     ///< Of the whole machine.
  int commit = 0;
  std::string cpu = "One CPU";
};

/// `baseline` and `cpu` on the cases "rows" and "columns", with 1% of noise.
inline Report made_up(const MadeUp& truth) {
  Report report{.seed = 1,
                .created = "2026-01-01T00:00:00Z",
                .complete = true,
                .machine = {.cpu = truth.cpu},
                .commit = fmt::format("{:04d}{:036d}", truth.commit, 0),
                .commit_time = "2026-01-01T00:00:00Z",
                .commit_depth = truth.commit + 1};
  report.machine.ceilings = {{Device::cpu, 1, CacheRule::cold, 1 << 20, 1e10 / truth.drift,
                              1e10 / truth.drift, 1e11 / truth.drift, 5e10 / truth.drift}};
  const Noise noise(truth.commit);
  for (int i = 0; i < 4; ++i) {
    const bool is_baseline = i % 2 == 0;
    const double seconds =
        (is_baseline ? 1e-2 : 1e-3 * truth.slowdown) * truth.drift * (1 + 0.01 * noise.bell(i));
    Samples samples;
    for (int round = 0; round < 12; ++round)
      samples.add(seconds * (1 + 0.005 * noise.bell(100 + round)), round, round / 3);
    report.results.push_back(
        {.problem = "argmin",
         .solution = is_baseline ? "baseline" : "cpu",
         .case_name = i < 2 ? "rows" : "columns",
         .case_hash = "hash",
         .case_kind = CaseKind::benchmark,
         .cache = CacheRule::cold,
         .role = is_baseline ? Role::baseline : Role::candidate,
         .time = Timing{estimate(samples), samples},
         .floor = Floor{9e-4 * truth.drift * (1 + 0.01 * noise.bell(10 + i / 2)), Limiter::memory,
                        1e7, 0}});
  }
  return report;
}

inline std::string stored(const std::string& name, const Report& report) {
  return write(name, to_json(report));
}

}  // namespace kj::test
