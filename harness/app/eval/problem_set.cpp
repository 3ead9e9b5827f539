#include "app/eval/problem_set.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/system/errors.hpp"
#include "base/system/hash.hpp"
#include "catalog/problems/project.hpp"
#include "catalog/sources/solution_folder.hpp"

namespace kj {
namespace {

// A suite's checkout has its problems three folders down. The limit also ends a loop of links.
constexpr int most_problem_depth = 5;
// A larger file is data, and is known by its size and time.
constexpr std::uintmax_t most_hashed_bytes = 1 << 20;

// KernelBench's numbers are those of levelL/ID_Name.py.
int kernelbench_id(const fs::path& path) {
  static const RE2 name(R"((\d{1,6})_.*\.py)", RE2::Latin1);
  int id = 0;
  RE2::FullMatch(path.filename().string(), name, &id);
  return id;
}

int kernelbench_level(const fs::path& path) {
  static const RE2 name(R"(level_?(\d{1,6}))", RE2::Latin1);
  int level = 0;
  RE2::FullMatch(path.parent_path().filename().string(), name, &level);
  return level;
}

class ProblemSearch {
 public:
  ProblemSearch(fs::path root, fs::path skipped)
      : root_(std::move(root)), skipped_(std::move(skipped)) {}

  void visit(const fs::path& path, int depth) {
    std::error_code absent;
    if (fs::equivalent(path, skipped_, absent)) return;
    const bool is_folder = fs::is_directory(path, absent);
    const fs::path bare = is_folder ? path : fs::path(path).replace_extension();
    const int level = kernelbench_level(path);
    const int id = is_folder ? 0 : kernelbench_id(path);
    // A level's file that is too broken to be recognised is a problem still.
    if (problem_at(path) || (level > 0 && id > 0)) {
      const fs::path folder = path.parent_path();
      found.push_back(
          {{.name = bare.filename(),
            .path = path,
            .group = is_below(folder, root_) ? folder.lexically_relative(root_) : folder.filename(),
            .level = id > 0 ? level : 0,
            .id = id},
           bare.lexically_relative(root_.parent_path())});
    } else if (is_folder && depth < most_problem_depth) {
      for (const fs::path& inner : listing_of(path)) visit(inner, depth + 1);
    }
  }

  std::vector<SetProblem> found;

 private:
  fs::path root_, skipped_;
};

std::string fingerprint_of(const fs::path& file) {
  std::error_code absent;
  if (!fs::is_regular_file(file, absent)) return "";
  const std::uintmax_t bytes = fs::file_size(file, absent);
  return file.filename().string() +
         (bytes <= most_hashed_bytes
              ? sha256(read_if_present(file))
              : fmt::format("{} {}", bytes,
                            fs::last_write_time(file, absent).time_since_epoch().count()));
}

const std::string& fingerprint_of_helpers(const fs::path& folder) {
  static std::map<fs::path, std::string> known;
  const auto [place, is_new] = known.try_emplace(folder);
  for (const fs::path& file : is_new ? files_in(folder, ".py") : Paths{}) {
    if (kernelbench_id(file) == 0 && !problem_at(file)) place->second += fingerprint_of(file);
  }
  return place->second;
}

}  // namespace

Paths listing_of(const fs::path& folder) {
  std::error_code error;
  Paths paths(fs::directory_iterator(folder, error), {});
  if (error)
    throw UsageError(
        fmt::format("{}: cannot read the folder: {}", folder.string(), error.message()));
  std::erase_if(paths, is_clutter);
  std::ranges::sort(paths, is_naturally_before, &fs::path::native);
  return paths;
}

std::vector<SetProblem> find_problems(const fs::path& folder, const fs::path& skipped) {
  std::error_code error;
  const fs::path root = fs::canonical(folder, error);
  if (error)
    throw UsageError(
        fmt::format("{}: cannot look for problems there: {}", folder.string(), error.message()));
  ProblemSearch search(root, skipped);
  search.visit(root, 0);
  if (search.found.empty())
    throw UsageError(folder.string() +
                     ": it holds no problem: no KernelBench file, no GPU MODE, LeetGPU or "
                     "SOL-ExecBench folder, and none of kjudge's own");
  return std::move(search.found);
}

std::string hash_of_problem(const SetProblem& problem) {
  const fs::path path = problem.summary.path;
  std::string text = fingerprint_of_helpers(path.parent_path()) + fingerprint_of(path);
  if (fs::is_directory(path)) {
    for (const fs::path& file : listing_of(path)) text += fingerprint_of(file);
  }
  return sha256(text);
}

void keep_shard(std::vector<SetProblem>& problems, int shard, int count) {
  std::vector<SetProblem> kept;
  std::array<int, 2> seen{};
  for (SetProblem& problem : problems) {
    if (seen.at(problem.files.empty() ? 0 : 1)++ % count == shard)
      kept.push_back(std::move(problem));
  }
  problems = std::move(kept);
}

}  // namespace kj
