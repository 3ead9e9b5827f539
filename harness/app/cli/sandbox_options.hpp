// --sandbox and --allow-read.
#pragma once

#include "app/cli/arguments.hpp"
#include "app/judging/job.hpp"

namespace kj {

Options sandbox_options();

/// Confines the job, and throws (exit 3) if the machine cannot. Call it before any thread is
/// started. Each solution can read its own file or folder; the rest of `hidden` stays unreadable
/// even under a path that is admitted.
void confine_job(const Arguments& arguments, Job& job, const Paths& hidden = {});

}  // namespace kj
