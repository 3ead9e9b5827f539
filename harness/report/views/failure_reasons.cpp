#include "report/views/failure_reasons.hpp"

#include <re2/re2.h>

#include "report/rendering/escape.hpp"

namespace kj {
namespace {

constexpr std::size_t most_reason_length = 90;

// By the findings of engine/verify/.
std::string wrong_answer_reason(const std::string& cause) {
  static const RE2 precision("consistent with (.+?) inputs", RE2::Latin1);
  static const RE2 fill(R"(from the fill ('\w+'))", RE2::Latin1);
  const auto says = [&](const char* words) { return cause.find(words) != std::string::npos; };
  std::string named;
  if (RE2::PartialMatch(cause, precision, &named)) return "errors as from " + named + " inputs";
  if (says("the poison")) return "elements never written";
  if (RE2::PartialMatch(cause, fill, &named)) return "wrong values on the fill " + named;
  if (says("all are at a tile") || says("all are in the")) return "wrong values in one part";
  return says("elements of output") ? "wrong values" : "";
}

}  // namespace

std::string reason_of(const EvalSolution& solution) {
  std::string reason =
      solution.verdict == Verdict::wrong_answer ? wrong_answer_reason(solution.cause) : "";
  if (!reason.empty()) return reason;
  static const RE2 path(R"(\S*(/\S+/\S+|\.(py|cu|cuh|cpp|h)\b\S*))", RE2::Latin1);
  static const RE2 numbers(R"(\b(0x[0-9a-f]+|\d[\d.]*)\b(, \d+)*)", RE2::Latin1);
  reason = first_line(solution.cause);
  RE2::GlobalReplace(&reason, path, "FILE");
  RE2::GlobalReplace(&reason, numbers, "N");
  return shortened(reason, most_reason_length);
}

}  // namespace kj
