#include "report/analysis/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/system/errors.hpp"
#include "base/system/hash.hpp"
#include "kjudge/parallel.hpp"
#include "model/reports/report_file.hpp"
#include "report/analysis/shards.hpp"

namespace kj {
namespace {

std::vector<fs::path> reports_below(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                              error);
       entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code gone;
    if (name.starts_with('.') || name == "shrunk") {
      entry.disable_recursion_pending();
    } else if (lower_case(name).ends_with(".json") && entry->is_regular_file(gone)) {
      files.push_back(*entry);
    }
  }
  if (error)
    throw UsageError(fmt::format("{}: cannot read it: {}", folder.string(), error.message()));
  std::ranges::sort(files);
  return files;
}

Report slim_report(const fs::path& file) {
  Report report = read_report(file);
  std::erase_if(report.results, [](const Result& result) { return !result.time; });
  report.results.shrink_to_fit();
  for (Result& result : report.results) result.time->samples = {};
  report.solutions = {};
  return report;
}

// By the commit's time, or else that of its first run. Depth orders the commits of one second.
std::vector<std::size_t> commit_order(const std::vector<Report>& reports) {
  std::map<std::string, std::string> first_runs;
  for (const Report& report : reports) {
    std::string& first = first_runs.try_emplace(report.commit, report.created).first->second;
    first = std::min(first, report.created);
  }
  std::vector<std::size_t> order(reports.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    const Report& report = reports[i];
    const std::string& first = report.commit.empty() ? report.created : first_runs[report.commit];
    return std::tie(report.commit_time.empty() ? first : report.commit_time, report.commit_depth,
                    first, report.created);
  });
  return order;
}

void add_earlier_comparisons(Report& merged, const Comparisons& earlier) {
  Comparisons all = merged.comparisons ? *merged.comparisons : earlier;
  const auto key_of = [](const Comparison& one) {
    return std::tuple(one.problem, one.case_name, one.old_solution, one.new_solution, one.device,
                      one.threads, one.ranks);
  };
  std::set<decltype(key_of({}))> known;
  for (const Comparison& one : all.cases) known.insert(key_of(one));
  for (const Comparison& one : earlier.cases) {
    if (known.insert(key_of(one)).second) all.cases.push_back(one);
  }
  all.unsure_fails = all.unsure_fails || earlier.unsure_fails;
  all.is_paired = all.is_paired || earlier.is_paired;
  merged.comparisons = all;
}

}  // namespace

fs::path add_to_store(const fs::path& folder, const fs::path& report) {
  const std::string text = read_report_text(report);
  std::string created = parse_report(text, report).created;
  std::erase(created, ':');
  fs::path path =
      folder / fmt::format("{}-{}.json", file_name_for(created), sha256(text).substr(0, 12));
  prepare_to_write(path);
  write_file(path, text);
  return path;
}

Archive read_archive(const Words& paths) {
  std::vector<fs::path> files;
  for (const std::string& path : paths) {
    std::error_code absent;
    std::ranges::copy(
        fs::is_directory(path, absent) ? reports_below(path) : std::vector<fs::path>{path},
        std::back_inserter(files));
  }
  std::vector<Report> reports(files.size());
  Words errors(files.size());
  parallel_for(std::ssize(files), 8, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      try {
        reports[i] = slim_report(files[i]);
      } catch (const UsageError& error) {
        errors[i] = error.what();
      }
    }
  });
  Archive archive;
  for (const std::size_t i : commit_order(reports)) {
    if (errors[i].empty()) {
      archive.reports.push_back(std::move(reports[i]));
      archive.files.push_back(files[i]);
    } else if (contains(paths, files[i].string())) {
      throw UsageError(errors[i]);
    } else {
      archive.refusals.push_back(errors[i]);
    }
  }
  if (archive.reports.empty())
    throw UsageError(join(paths, ", ") + ": there is no report" +
                     (archive.refusals.empty() ? "" : ": " + archive.refusals[0]));
  return archive;
}

Report latest_of(const Archive& archive) {
  Report merged = read_report(archive.files.back());
  std::set<ResultKey> known;
  for (const Result& result : merged.results) known.insert(result.key());
  for (std::size_t i = archive.files.size() - 1; i-- > 0;) {
    // Shards may have run on any machines, and other reports are no part of an evaluation.
    if (merged.evaluation && archive.reports[i].evaluation)
      add_shard(merged, read_report(archive.files[i]), archive.files[i]);
    if (merged.evaluation || archive.reports[i].evaluation) continue;
    if (archive.reports[i].commit != merged.commit ||
        archive.reports[i].machine.cpu != merged.machine.cpu)
      continue;
    Report earlier = read_report(archive.files[i]);
    if (earlier.comparisons) add_earlier_comparisons(merged, *earlier.comparisons);
    std::erase_if(earlier.results,
                  [&](const Result& result) { return !known.insert(result.key()).second; });
    if (earlier.results.empty()) continue;
    merged.results.insert(merged.results.begin(), earlier.results.begin(), earlier.results.end());
    merged.solutions.insert(merged.solutions.begin(), earlier.solutions.begin(),
                            earlier.solutions.end());
    merged.complete = merged.complete && earlier.complete;
    append(merged.doubts, earlier.doubts);
    if (merged.machine.ceilings.empty()) merged.machine.ceilings = earlier.machine.ceilings;
  }
  return merged;
}

}  // namespace kj
