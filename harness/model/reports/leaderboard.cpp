#include "model/reports/leaderboard.hpp"

#include "model/reports/sections.hpp"

namespace kj {
namespace {

void write_placing(JsonOut out, const Placing& placing) {
  out.set("solution", placing.name);
  out.set("path", placing.path);
  out.set("passed", placing.passed);
  out.set("required", placing.required);
  out.set_if_any("reason", placing.reason);
  if (placing.rank == 0) return;
  out.set("rank", placing.rank);
  out.object("speedup", [&](JsonOut speedup) { write_ratio(speedup, placing.speedup); });
  out.set("time_s", placing.seconds);
  out.set("roofline", placing.roofline);
  out.set("extra_memory_bytes", placing.memory_bytes);
  out.set("prepare_s", placing.prepare_s);
  out.set("finalist", placing.is_finalist);
}

Placing read_placing(const JsonIn& in) {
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

void write_ranking(JsonOut root, const Ranking& ranking) {
  root.object("contest", [&](JsonOut contest) {
    contest.set("problem", ranking.problem);
    contest.set("anchor", ranking.anchor);
    contest.set("cases", ranking.cases);
    contest.list("fast_p", ranking.fast_p, [](JsonOut out, const FastShare& fast) {
      out.set("p", fast.p);
      out.set("share", fast.share);
    });
    contest.set("notes", ranking.notes);
  });
  root.list("ranking", ranking.placings, write_placing);
}

Ranking read_ranking(const JsonIn& root) {
  const JsonIn contest = root["contest"];
  return {contest["problem"].text(""),
          contest["anchor"].text("baseline"),
          contest["cases"].words(),
          root["ranking"].list(read_placing),
          contest["fast_p"].list([](const JsonIn& in) {
            return FastShare{in["p"].non_negative(), in["share"].non_negative()};
          }),
          contest["notes"].words()};
}

}  // namespace kj
