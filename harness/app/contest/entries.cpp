#include "app/contest/entries.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/errors.hpp"
#include "base/system/hash.hpp"
#include "catalog/problems/solutions.hpp"
#include "catalog/sources/archive.hpp"
#include "catalog/sources/solution_folder.hpp"

namespace kj {

Entry entry_at(const fs::path& path, bool trusted) {
  // A name may start with a dash, or have no dot.
  const fs::path argument =
      path.is_absolute() || !path.string().starts_with('-') ? path : "." / path;
  Entry entry{{.name = archive_stem(path).value_or(path.stem()),
               .argument = argument,
               .source = fs::absolute(path)}};
  try {
    // The compiler's errors would quote whatever it leads to.
    if (!trusted && fs::is_symlink(path)) throw UsageError("it is a link (copy the file in)");
    if (fs::is_regular_file(path) && fs::file_size(path) > most_solution_bytes)
      throw UsageError("it is larger than the limit of " + bytes_text(most_solution_bytes));
    entry.solution = solution_at(argument);
    entry.solution.source_hash = hash_of_source(entry.solution.source);
  } catch (const UsageError& error) {
    entry.solution.unusable =
        Failure{.verdict = Verdict::compile_error, .cause = error.what(), .at_load = true};
  }
  entry.solution.is_named = true;
  const std::string content =
      entry.solution.unusable ? entry.solution.unusable->cause : entry.solution.source_hash;
  entry.key = sha256(path.filename().string() + "/" + content).substr(0, 24);
  return entry;
}

bool Entry::is_qualified() const {
  return checks && checks->complete &&
         std::ranges::none_of(checks->results,
                              [](const Result& result) { return result.failure.has_value(); });
}

Submissions find_submissions(const fs::path& folder, bool trusted) {
  std::error_code error;
  std::vector<fs::path> paths(fs::directory_iterator(folder, error), {});
  if (error)
    throw UsageError(
        fmt::format("{}: cannot read the folder: {}", folder.string(), error.message()));
  std::ranges::sort(paths);
  Submissions found;
  for (const fs::path& path : paths) {
    if (is_clutter(path)) continue;
    if (language_of(path) || archive_stem(path) || fs::is_directory(path, error)) {
      found.entries.push_back(entry_at(path, trusted));
    } else {
      found.ignored.push_back(path.filename());
    }
  }
  if (found.entries.empty())
    throw UsageError(
        folder.string() +
        ": it holds no submission (a .cpp, .c, .cu, .py or .so file, a folder, or an archive)");
  std::vector<Solution> solutions(found.entries.size());
  std::ranges::transform(found.entries, solutions.begin(), &Entry::solution);
  tell_apart(solutions);
  for (std::size_t i = 0; i < solutions.size(); ++i)
    found.entries[i].solution.name = solutions[i].name;
  return found;
}

}  // namespace kj
