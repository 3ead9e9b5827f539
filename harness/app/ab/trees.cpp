#include "app/ab/trees.hpp"

#include "base/system/paths.hpp"
#include "catalog/problems/project.hpp"

namespace kj {

fs::path Commits::counterpart(const fs::path& path, const Checkout& side) const {
  const fs::path real = fs::weakly_canonical(fs::absolute(path));
  const fs::path& root = repository.root();
  if (real == root) return side.root;
  return is_below(real, root) && !is_below(real, side.root)
             ? side.root / real.lexically_relative(root)
             : real;
}

void Commits::lead_to(const Checkout& side, std::map<std::string, std::string>& variables) const {
  // For kjudge_imports.py: its own tree first.
  variables["KJUDGE_TREES"] = join({side.root, other_than(side).root, repository.root()}, "\n");
  variables[import_roots_variable] += "\n" + import_roots_in(side.root);
  // The commit's own folder comes first. The original stays for what is installed there, such as a
  // virtual environment.
  for (const char* name : {"LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH",
                           "CPLUS_INCLUDE_PATH", "CMAKE_PREFIX_PATH", "PYTHONPATH"}) {
    Words folders;
    for (const std::string& folder : split(environment(name), ':')) {
      if (folder.empty()) continue;
      const fs::path own = counterpart(folder, side);
      if (own == side.root || is_below(own, side.root)) folders.push_back(own);
      folders.push_back(fs::absolute(folder));
    }
    if (!folders.empty()) variables[name] = join(folders, ":");
  }
}

void Commits::confine_to(const Checkout& side, Solution& solution, const Words& flags,
                         const Words& libraries) const {
  const auto add_moved = [&](Words& own, const Words& given) {
    append(own, given);
    own = with_paths_moved(own, [&](const fs::path& path) { return counterpart(path, side); });
  };
  add_moved(solution.flags_of_own, flags);
  add_moved(solution.libraries_of_own, libraries);
  lead_to(side, solution.environment);
  if (solution.language == Language::python) solution.readable.push_back(side.root);
  const fs::path here = counterpart(".", side);
  solution.working_folder = fs::is_directory(here) ? here : side.root;
  solution.argument = solution.source;  // So that a repeat command runs this commit's version.
}

}  // namespace kj
