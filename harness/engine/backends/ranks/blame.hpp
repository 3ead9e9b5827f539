// One Failure from what several ranks said. Pure functions.
#pragma once

#include <optional>
#include <vector>

#include "engine/backends/ranks/messages.hpp"
#include "model/types/failure.hpp"

namespace kj::ranks {

/// How the cause of a crash ends if it may have been the host's, and not the solution's.
inline constexpr const char* dropped_out =
    " dropped out: the judge lost contact with the agent there";

/// What came of one order.
struct Replies {
  std::vector<std::optional<Answer>> answers;  ///< By rank; none if it was not waited for.
  std::vector<int> failed{};                   ///< In the order in which they said so.
  std::vector<int> lost{};                     ///< Their agents have gone, or fallen silent.
};

/// Names the rank that is to blame, and its host if `hosts`, by rank, is not empty. One rank's
/// failure makes the others hang or fail, and those are not reported.
std::optional<Failure> blame(const Replies& replies, const Words& hosts);

/// ": " and the start of what Open MPI or a launcher printed, on one line; or nothing.
std::string gist_of(const std::string& output);

}  // namespace kj::ranks
