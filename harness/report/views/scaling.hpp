// How times change with the number of ranks, as text for a terminal.
#pragma once

#include <span>
#include <string>

#include "model/reports/result.hpp"

namespace kj {

/// Each solution on each case against itself on the fewest ranks. Empty unless something was timed
/// on several rank counts.
std::string render_scaling(const ResultGroup& results, bool color);

/// The most that any rank sent in one call; empty if that was not counted.
std::string bytes_sent_text(const Result& result);
std::string messages_sent_text(const Result& result);

}  // namespace kj
