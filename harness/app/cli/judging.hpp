// What the commands that judge solutions and write a report share.
#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <optional>

#include "app/cli/arguments.hpp"
#include "app/judging/job.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// `job_options`, with those for devices, ranks, limits, the scope, the sandbox and the report.
Options judging_options(const Words& left_out = {});

/// Throws unless the machine has all that --require names.
void require_parts(const Arguments& arguments, const Job& job);

/// Adds a doubt if --require cuda got no time, or no pass, from a GPU.
void hold_to_gpu(const Arguments& arguments, Report& report, bool is_timed);

/// Runs `work`, which fills the report, and marks that complete. If it throws, the report says why,
/// and the error is returned.
std::exception_ptr complete_report(Report& report, const std::function<void()>& work);

/// That of the report's verdict. Rethrows `error` instead, unless a solution has failed.
ExitStatus exit_status(const Report& report, const std::exception_ptr& error = nullptr);

/// A report with its provenance and no results.
Report start_report(const Job& job);

/// --json, or else, for a timed job, a new file in $KJUDGE_RESULTS, which run.sh sets.
std::optional<std::filesystem::path> report_path(const Arguments& arguments, const Report& report,
                                                 bool is_timed);

/// The files that the job reads, and that no output may replace.
Words inputs_of(const Job& job);

}  // namespace kj
