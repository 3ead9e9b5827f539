// Failures as HTML, with a picture of where in the output the wrong elements lie.
#pragma once

#include "model/reports/result.hpp"

namespace kj {

/// `id`, unless it is empty, is the anchor of its details.
std::string failure_html(const Result& result, bool is_open, const std::string& id = "");

/// The first few of each solution to each problem, with the very first ones open. `is_brief` folds
/// them all away under one line.
std::string failures_html(const std::vector<ResultGroup>& problems, bool is_brief, bool is_verbose);

}  // namespace kj
