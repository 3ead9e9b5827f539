#include "catalog/sources/solution_folder.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/system/encoding.hpp"
#include "base/system/errors.hpp"
#include "base/system/hash.hpp"

namespace kj {
namespace {

[[noreturn]] void refuse_folder(const fs::path& folder, const std::string& why) {
  throw UsageError(fmt::format("{}: {}", folder.string(), why));
}

bool leads_out(const fs::path& link, const fs::path& folder) {
  std::error_code broken;
  const fs::path inner = fs::canonical(link, broken).lexically_relative(fs::canonical(folder));
  return !broken && (inner.empty() || *inner.begin() == "..");
}

Paths files_below(const fs::path& folder) {
  Paths files;
  std::size_t items = 0;
  std::int64_t bytes = 0;
  try {
    for (auto item = fs::recursive_directory_iterator(folder); item != end(item); ++item) {
      if (++items > most_folder_items)
        refuse_folder(folder, fmt::format("it holds more than {} files", most_folder_items));
      if (is_clutter(*item)) {
        item.disable_recursion_pending();
      } else if (item->is_symlink()) {
        if (!leads_out(*item, folder)) continue;
        refuse_folder(folder, item->path().lexically_relative(folder).string() +
                                  " is a link that leads out of the folder (copy the file in)");
      } else if (item->is_regular_file()) {
        files.push_back(*item);
        bytes += static_cast<std::int64_t>(std::min<std::uintmax_t>(item->file_size(), 1LL << 40));
      }
    }
  } catch (const fs::filesystem_error& error) {
    refuse_folder(folder, "cannot read all of it: " + error.code().message());
  }
  if (bytes > most_solution_bytes)
    refuse_folder(folder, "it is larger than the limit of " + bytes_text(most_solution_bytes));
  std::ranges::sort(files);
  return files;
}

// C or C++ without its comments and the insides of its strings.
std::string bare_code(std::string text) {
  static const RE2 skipped(R"(//[^\n]*|/\*(?s:.*?)(?:\*/|$)|"(?:\\(?s:.)|[^"\\\n])*"?)",
                           RE2::Latin1);
  RE2::GlobalReplace(&text, skipped, " ");
  return text;
}

// True if `name(...)` is followed by a body, which neither a declaration nor a call is.
bool defines_function(const std::string& code, const std::string& name) {
  return RE2::PartialMatch(
      code, RE2("\\b" + name + R"(\s*\([^)]*\)\s*(\{|noexcept|try|->))", RE2::Latin1));
}

bool defines_solution(const std::string& python) {
  static const RE2 definition(R"((?m)^(def solution\(|solution =))", RE2::Latin1);
  return RE2::PartialMatch(python, definition);
}

// What a folder's files are for, as far as their text shows it.
struct Roles {
  Paths entry_points, helpers, scripts, objects;
};

Roles roles_of(const Paths& files) {
  Roles roles;
  std::set<fs::path> included;
  for (const fs::path& file : files) {
    const std::optional<Language> language = language_of(file);
    if (language == Language::shared_object) {
      roles.objects.push_back(file);
    } else if (language == Language::python) {
      (defines_solution(read_source(file)) ? roles.entry_points : roles.scripts).push_back(file);
    } else if (language || contains({".h", ".hpp", ".cuh"}, extension_of(file))) {
      const std::string text = read_source(file);
      for (const std::string& line : split(text, '\n')) {
        const Words parts = split(line, '"');
        if (parts.size() >= 3 && trim(parts[0]) == "#include")
          included.insert((file.parent_path() / parts[1]).lexically_normal());
      }
      const std::string code = language ? bare_code(text) : "";
      if (defines_function(code, "kj_run")) {
        roles.entry_points.push_back(file);
      } else if (language && !defines_function(code, "main")) {
        roles.helpers.push_back(file);
      }
    }
  }
  std::erase_if(roles.helpers,
                [&](const fs::path& file) { return included.contains(file.lexically_normal()); });
  return roles;
}

fs::path only_entry_point(Paths candidates, const fs::path& folder) {
  const auto is_named_so = [](const fs::path& file) {
    return lower_case(file.stem().string()) == "solution";
  };
  if (std::ranges::any_of(candidates, is_named_so))
    std::erase_if(candidates, std::not_fn(is_named_so));
  if (candidates.size() == 1) return candidates[0];
  Words names;
  for (const fs::path& file : candidates) names.push_back(file.lexically_relative(folder));
  names.resize(std::min<std::size_t>(names.size(), 8));
  refuse_folder(folder, fmt::format("it holds several solutions ({}): keep one, or name just one "
                                    "of them solution",
                                    join(names, ", ")));
}

}  // namespace

std::optional<Language> language_of(const fs::path& path) {
  static const std::map<std::string, Language> by_extension{
      {".so", Language::shared_object}, {".c", Language::c},     {".cpp", Language::cpp},
      {".cc", Language::cpp},           {".cxx", Language::cpp}, {".cu", Language::cuda},
      {".py", Language::python}};
  const auto found = by_extension.find(extension_of(path));
  return found == by_extension.end() ? std::nullopt : std::optional(found->second);
}

bool is_clutter(const fs::path& path) {
  const std::string name = path.filename();
  std::error_code absent;
  return name.starts_with('.') || name.ends_with('~') ||
         contains({"__MACOSX", "__pycache__", "CMakeFiles", "Thumbs.db", "desktop.ini"}, name) ||
         fs::exists(path / "CMakeCache.txt", absent) || fs::exists(path / "pyvenv.cfg", absent);
}

SolutionFolder read_solution_folder(const fs::path& folder) {
  const Paths files = files_below(folder);
  const Roles roles = roles_of(files);
  // A macro or a header may hide the definition. Then the compiler or the worker has the last word.
  Paths candidates = roles.entry_points;
  if (candidates.empty() && !roles.helpers.empty()) candidates = {roles.helpers[0]};
  if (candidates.empty()) candidates = roles.objects.empty() ? roles.scripts : roles.objects;
  if (candidates.empty()) {
    refuse_folder(folder, files.empty() ? "the folder is empty"
                                        : "it holds no .cpp, .c, .cu, .py or .so solution");
  }
  const fs::path first = only_entry_point(candidates, folder);
  SolutionFolder found{{first}, *language_of(first), files};
  if (found.language == Language::python || found.language == Language::shared_object) return found;
  for (const fs::path& helper : roles.helpers) {
    if (helper == first) continue;
    found.sources.push_back(helper);
    found.language = std::max(found.language, *language_of(helper));
  }
  return found;
}

std::vector<fs::path> sources_of(const Solution& solution) {
  if (!fs::is_directory(solution.source)) return {solution.source};
  return read_solution_folder(solution.source).sources;
}

std::vector<fs::path> files_of(const Solution& solution) {
  if (!fs::is_directory(solution.source)) return {solution.source};
  return read_solution_folder(solution.source).files;
}

std::string hash_of_source(const fs::path& source) {
  if (!fs::is_directory(source)) return sha256(read_file(source));
  std::string listing;
  for (const fs::path& file : files_below(source))
    listing += sha256(read_file(file)) + file.lexically_relative(source).string() + '\0';
  return sha256(listing);
}

}  // namespace kj
