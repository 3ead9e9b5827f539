#include "model/reports/leaderboard.hpp"

#include "model/reports/sections.hpp"

namespace kj {
namespace {

void write_standing(JsonOut out, const Standing& standing) {
  out.set("solution", standing.name);
  out.set("path", standing.path);
  out.set("passed", standing.passed);
  out.set("required", standing.required);
  out.set_if_any("reason", standing.reason);
  if (standing.place == 0) return;
  out.set("rank", standing.place);
  out.object("speedup", [&](JsonOut speedup) { write_ratio(speedup, standing.speedup); });
  out.set("time_s", standing.seconds);
  out.set("roofline", standing.roofline);
  out.set("extra_memory_bytes", standing.memory_bytes);
  out.set("prepare_s", standing.prepare_s);
  out.set("finalist", standing.is_finalist);
}

Standing read_standing(const JsonIn& in) {
  const int rank = in["rank"].integer(0);
  return {in["solution"].text(),
          in["path"].text(""),
          rank,
          in["reason"].text(""),
          in["passed"].integer(0),
          in["required"].integer(0),
          rank > 0 ? read_ratio(in["speedup"]) : Estimate{},
          in["time_s"].non_negative(0),
          in["roofline"].non_negative(0),
          in["extra_memory_bytes"].int64(0),
          in["prepare_s"].non_negative(0),
          in["finalist"].flag(false)};
}

}  // namespace

void write_ranking(JsonOut root, const Leaderboard& leaderboard) {
  root.object("contest", [&](JsonOut contest) {
    contest.set("problem", leaderboard.problem);
    contest.set("anchor", leaderboard.baseline);
    contest.set("cases", leaderboard.cases);
    contest.list("fast_p", leaderboard.fast_p, [](JsonOut out, const FastShare& fast) {
      out.set("p", fast.p);
      out.set("share", fast.share);
    });
    contest.set("notes", leaderboard.notes);
  });
  root.list("ranking", leaderboard.standings, write_standing);
}

Leaderboard read_ranking(const JsonIn& root) {
  const JsonIn contest = root["contest"];
  return {contest["problem"].text(""),
          contest["anchor"].text("baseline"),
          contest["cases"].words(),
          root["ranking"].list(read_standing),
          contest["fast_p"].list([](const JsonIn& in) {
            return FastShare{in["p"].non_negative(), in["share"].non_negative()};
          }),
          contest["notes"].words()};
}

}  // namespace kj
