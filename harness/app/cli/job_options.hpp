// The options that the commands which run solutions share.
#pragma once

#include "app/cli/arguments.hpp"
#include "app/judging/job.hpp"

namespace kj {

/// Those that say where and how solutions run.
Options machine_options();
/// Those, and the ones that choose and build solutions and cases.
Options job_options();

/// --workers and --rounds.
Options schedule_options();
Option max_work_option();

/// Options that the command does not declare keep their defaults. Without `obeys_sandbox`, it is
/// for the caller to confine the job.
Job parse_job(const Arguments& arguments, const Words& problems, bool obeys_sandbox = true);

}  // namespace kj
