#include "app/tune/recommendation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/tune/variant_checks.hpp"
#include "report/views/summary.hpp"

namespace kj {
namespace {

// What a library does is not counted, so a call that leaves all to one would seem to cost nothing.
bool has_counted_work(const Result& result) {
  if (!result.counters) return false;
  const Counts& counts = result.counters->total;
  return counts.launches > 0 || (counts.library_calls == 0 && counts.copied_bytes > 0);
}

std::vector<ResultGroup> measured_cases(const std::vector<Variant>& variants,
                                        const Report& report) {
  std::set<std::string> right;
  for (const Variant& variant : variants) {
    if (is_right(report, variant.solution.name)) right.insert(variant.solution.name);
  }
  ResultGroup measured = group_of(report.results);
  std::erase_if(measured, [&](const Result* result) {
    return !right.contains(result->solution) || !result->is_on_timed_case() ||
           !(result->time || has_counted_work(*result));
  });
  return group_by(measured,
                  [](const Result& one) { return one.case_name + configuration_text(one); });
}

// For one that has no place in the overall order.
void explain_absence(TunedVariant& variant, const std::vector<Contender>& screened,
                     const Report& report) {
  const auto first = [&](const auto& is_so) {
    const auto found = std::ranges::find_if(report.results, [&](const Result& result) {
      return result.solution == variant.name && is_so(result);
    });
    return found == report.results.end() ? nullptr : &*found;
  };
  const auto text_of = [](const Result& result) {
    const bool is_of_case = result.verdict() != Verdict::compile_error;
    return fmt::format("{}{}: {}", to_string(result.verdict()),
                       is_of_case ? " on " + result.case_name : "",
                       first_line(result.failure->cause));
  };
  const auto contender = std::ranges::find(screened, variant.name, &Contender::name);
  if (const Result* fault = first([](const Result& one) { return is_fault(one.verdict()); })) {
    variant.outcome = VariantOutcome::failed;
    variant.reason = text_of(*fault);
  } else if (!report.complete) {
    variant.reason = "the run is incomplete";
  } else if (contender != screened.end()) {
    variant.outcome = VariantOutcome::dropped;
    variant.reason =
        fmt::format("about {} the fastest in the screening{}", times_text(contender->ratio),
                    contender->is_slow ? "" : ", and beyond --leaders");
  } else if (const Result* gap = first([](const Result& one) {
               return one.failure &&
                      (one.is_on_timed_case() || one.failure->at_load || one.is_machine_fault());
             })) {
    variant.reason = text_of(*gap);
  } else if (first([](const Result&) { return true; }) == nullptr) {
    variant.reason = "it is not for the chosen device";
  } else {
    variant.reason = "the emulator counts nothing inside Triton's kernels or a library's calls";
  }
}

}  // namespace

void recommend(const std::vector<Variant>& variants, const std::vector<Contender>& screened,
               Report& report) {
  Tuning& tuning = *report.tuning;
  const std::vector<ResultGroup> cases =
      report.complete ? measured_cases(variants, report) : std::vector<ResultGroup>{};
  for (const ResultGroup& one : cases) {
    const std::vector<Placing> order = order_variants({&one, 1});
    TunedCase& choice = tuning.cases.emplace_back(TunedCase{one[0]->case_name, order[0].name});
    for (const Placing& placing : std::span(order).subspan(1)) {
      if (placing.is_tied) choice.tied.push_back(placing.name);
    }
  }

  const std::vector<Placing> order = order_variants(cases);
  for (const Variant& variant : variants) {
    TunedVariant& own =
        tuning.variants.emplace_back(TunedVariant{variant.solution.name, variant.flags()});
    const auto placing = std::ranges::find(order, own.name, &Placing::name);
    if (placing == order.end()) {
      explain_absence(own, screened, report);
      continue;
    }
    own.ratio = placing->ratio;
    own.outcome = placing == order.begin() ? VariantOutcome::best
                  : placing->is_tied       ? VariantOutcome::tied
                                           : VariantOutcome::worse;
    if (placing == order.begin()) tuning.flags = own.flags;
  }
  std::ranges::stable_sort(tuning.variants, {}, [&](const TunedVariant& one) {
    return std::tuple(one.outcome, one.ratio ? one.ratio->median : 0,
                      std::ranges::find(screened, one.name, &Contender::name) - screened.begin());
  });
  const auto unranked =
      std::ranges::find(tuning.variants, VariantOutcome::unranked, &TunedVariant::outcome);
  if (report.complete && order.empty() && unranked != tuning.variants.end())
    report.doubts.push_back(fmt::format("no variant could be {} on every timed case: {}",
                                        tuning.method == TuningMethod::time ? "timed" : "counted",
                                        unranked->reason));
}

}  // namespace kj
