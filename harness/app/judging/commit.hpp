// Which commit of the project under test a report is about.
#pragma once

#include "base/system/files.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// Fills the commit, its time and its depth from the git work tree that holds `folder`. Where git
/// cannot tell, the commit is the one that GitHub's or GitLab's CI names, if any. Git obeys that
/// work tree's configuration, which can name programs to run, so it must be a trusted one. An
/// empty `commit` is the work tree.
void record_commit(Report& report, const fs::path& folder, const std::string& commit = "");

}  // namespace kj
