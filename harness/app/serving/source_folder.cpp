#include "app/serving/source_folder.hpp"

#include <algorithm>

namespace kj {
namespace {

// A solution that was checked is often timed next, and should not compile again for that.
constexpr std::size_t most_recent_sources = 8;

}  // namespace

SourceFolder::~SourceFolder() { keep_only(0); }

void SourceFolder::note_judged(const Solution& solution) {
  const fs::path file = solution.argument;
  if (file.parent_path().parent_path() != path()) return;
  if (const auto known = std::ranges::find(recent_, file, &Source::file); known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
  } else {
    recent_.push_front({file, {file.parent_path()}});
  }
  if (solution.environment.contains(compile_cache_variable))
    recent_.front().litter.insert(solution.environment.at(compile_cache_variable));
  keep_only(most_recent_sources);
}

void SourceFolder::keep_only(std::size_t count) {
  for (; recent_.size() > count; recent_.pop_back()) {
    std::error_code ignored;
    for (const fs::path& folder : recent_.back().litter) fs::remove_all(folder, ignored);
  }
}

}  // namespace kj
