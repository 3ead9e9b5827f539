// The keys of a report's "eval" object, and the members that they hold.
#pragma once

#include "model/reports/evaluation.hpp"
#include "model/reports/fields.hpp"
#include "model/reports/leaderboard.hpp"

namespace kj {

void evaluation_fields(Fields& io, Evaluation& evaluation);

/// One item of "fast_p", which a contest has too.
void fast_share_fields(Fields& io, FastShare& fast);

}  // namespace kj
