// The mark on a solution whose work a library did. It changes no verdict.
#pragma once

#include "model/reports/report.hpp"

namespace kj {

/// What the results of one solution on one problem show together. Nothing if none was traced.
std::optional<CallTrace> whole_trace(const ResultGroup& results);

/// For those results: "the answer comes from aten::argmin", or "it launched no kernel". Empty if
/// neither is so, and for a peer, which is there to call a library.
std::string mark_of(const ResultGroup& results);

/// By problem and solution, for those that have one. Of an evaluation, only the correct ones.
using Marks = std::map<std::pair<std::string, std::string>, std::string>;
Marks marks_in(const Report& report);

/// Empty if it has none.
std::string mark_on(const Marks& marks, const std::string& problem, const std::string& solution);

}  // namespace kj
