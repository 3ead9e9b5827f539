// Comparisons in a report: "gate" says what was compared, and "comparisons" has the cases.
#include "model/reports/comparisons.hpp"
#include "model/reports/json.hpp"
#include "model/reports/sections.hpp"

namespace kj {
namespace {

void write_comparison(JsonOut out, const Comparison& one, const Comparisons& all) {
  out.set("problem", one.problem);
  out.set("case", one.case_name);
  out.set_if_any("old_solution", one.old_solution);
  out.set_if_any("new_solution", one.new_solution);
  out.set("device", one.device);
  out.set("threads", one.threads);
  out.set("ranks", one.ranks);
  out.set("outcome", to_string(one.outcome));
  out.set("fails", fails_gate(one, all));
  if (one.old_verdict) out.set("old_verdict", to_string(*one.old_verdict));
  if (one.new_verdict) out.set("new_verdict", to_string(*one.new_verdict));
  if (one.ratio) write_ratio(out, *one.ratio);
  if (one.old_s > 0) out.set("old_s", one.old_s);
  if (one.new_s > 0) out.set("new_s", one.new_s);
  out.set("threshold", one.threshold);
  if (one.workers > 0) out.set("workers", one.workers);
  if (!one.can_fail_run) out.set("peer", true);
  out.set_if_any("note", one.note);
}

Comparison read_comparison(const JsonIn& in) {
  const auto verdict = [](const JsonIn& text) {
    return text.exists() ? std::optional(read_verdict(text)) : std::nullopt;
  };
  return {.problem = in["problem"].text(),
          .case_name = in["case"].text(),
          .old_solution = in["old_solution"].text(""),
          .new_solution = in["new_solution"].text(""),
          .device = in["device"].text("cpu"),
          .threads = in["threads"].integer(1),
          .ranks = in["ranks"].integer(1),
          .outcome =
              static_cast<Change>(in["outcome"].choice({change_names.begin(), change_names.end()})),
          .old_verdict = verdict(in["old_verdict"]),
          .new_verdict = verdict(in["new_verdict"]),
          .ratio = in["ratio"].exists() ? std::optional(read_ratio(in)) : std::nullopt,
          .old_s = in["old_s"].positive(0),
          .new_s = in["new_s"].positive(0),
          .threshold = in["threshold"].non_negative(default_threshold),
          .workers = in["workers"].integer(0),
          .can_fail_run = !in["peer"].flag(false),
          .note = in["note"].text("")};
}

}  // namespace

void write_comparisons(JsonOut root, const Comparisons& all) {
  root.object("gate", [&](JsonOut gate) {
    gate.set("method", all.is_paired ? "paired" : "stored");
    gate.set("old", all.old_label);
    gate.set("new", all.new_label);
    gate.set("threshold", all.threshold);
    gate.set("confidence", all.confidence);
    gate.set("unsure_fails", all.unsure_fails);
    gate.set("notes", all.notes);
  });
  root.list("comparisons", all.cases,
            [&](JsonOut out, const Comparison& one) { write_comparison(out, one, all); });
}

Comparisons read_comparisons(const JsonIn& root) {
  const JsonIn gate = root["gate"];
  return {gate["method"].text("") == "paired",
          gate["old"].text("old"),
          gate["new"].text("new"),
          gate["threshold"].non_negative(default_threshold),
          gate["confidence"].non_negative(0.99),
          gate["unsure_fails"].flag(false),
          root["comparisons"].list(read_comparison),
          gate["notes"].words()};
}

}  // namespace kj
