#include "app/ab/repository.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "base/system/paths.hpp"
#include "base/system/process.hpp"
#include "base/system/swept_folder.hpp"

namespace kj {
namespace {

constexpr std::size_t most_kept_checkouts = 8;

Finished try_git(const fs::path& folder, const Words& arguments, const std::string& index = "") {
  const std::optional<fs::path> program = find_program("git");
  if (!program) throw std::runtime_error("--git needs git, which is not installed");
  // A filter such as Git LFS may have to log in.
  Launch launch{.arguments = {*program, "--no-optional-locks", "-C", folder},
                .inherits = Inherits::everything};
  if (!index.empty()) launch.environment["GIT_INDEX_FILE"] = index;
  append(launch.arguments, arguments);
  return run_to_end(launch, 600, 1 << 28);
}

std::string git(const fs::path& folder, const Words& arguments, const std::string& index = "") {
  const Finished finished = try_git(folder, arguments, index);
  if (!finished.succeeded()) throw UsageError("git: " + first_line(trim(finished.output)));
  return finished.output;
}

// Warnings come first.
std::string last_line(const std::string& output) { return split(trim(output), '\n').back(); }

// Through an index of its own, since `git archive` leaves out submodules and what is export-ignore.
void export_commit(const fs::path& repository, const std::string& commit, const fs::path& to) {
  const ScratchFolder scratch(temporary_folder());
  const std::string index = scratch.path() / "index";
  fs::create_directories(to);
  git(repository,
      {"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "read-tree", commit},
      index);
  git(repository, {"checkout-index", "--all", "--force", "--prefix=" + to.string() + "/"}, index);
  for (const std::string& entry : split(git(repository, {"ls-tree", "-r", "-z", commit}), '\0')) {
    if (!entry.starts_with("160000 ")) continue;
    const std::size_t tab = entry.find('\t');
    const std::string path = entry.substr(tab + 1);
    if (fs::exists(repository / path / ".git"))
      export_commit(repository / path, split(entry.substr(0, tab), ' ')[2], to / path);
  }
}

void export_work_tree(const fs::path& repository, const fs::path& to) {
  fs::create_directories(to);
  for (const std::string& path :
       split(git(repository, {"ls-files", "-z", "--cached", "--others", "--exclude-standard"}),
             '\0')) {
    const fs::file_status status = fs::symlink_status(repository / path);
    if (path.empty() || !fs::exists(status)) continue;
    fs::create_directories((to / path).parent_path());
    if (!fs::is_directory(status)) {
      fs::copy(repository / path, to / path,
               fs::copy_options::copy_symlinks | fs::copy_options::skip_existing);
    } else if (fs::exists(repository / path / ".git")) {
      export_work_tree(repository / path, to / path);
    }
  }
}

Words names_in(const std::string& output) {
  Words names = split(output, '\0');
  std::erase(names, "");
  return names;
}

Descriptor lock_of(const fs::path& checkout, int how) {
  Descriptor lock(open((checkout.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (flock(lock.get(), how) != 0) lock.reset();
  return lock;
}

void remove_oldest(const fs::path& folder) {
  std::vector<fs::path> marks = files_in(folder, ".whole");
  std::error_code gone;
  std::vector<std::pair<fs::file_time_type, fs::path>> by_age(marks.size());
  std::ranges::transform(marks, by_age.begin(), [&](const fs::path& mark) {
    return std::pair(fs::last_write_time(mark, gone), mark);
  });
  std::ranges::sort(by_age, std::greater{});
  for (std::size_t i = most_kept_checkouts; i < by_age.size(); ++i) {
    const fs::path checkout = fs::path(by_age[i].second).replace_extension();
    if (const Descriptor lock = lock_of(checkout, LOCK_EX | LOCK_NB)) {
      fs::remove(by_age[i].second, gone);
      fs::remove_all(checkout, gone);
    }
  }
}

}  // namespace

Repository::Repository() : root_(last_line(git(".", {"rev-parse", "--show-toplevel"}))) {}

bool Repository::is_dirty() const {
  return !git(root_, {"status", "--porcelain", "--untracked-files=no"}).empty();
}

std::string Repository::resolve(const std::string& ref) const {
  if (ref == work_tree_ref) return "";
  const Finished found =
      try_git(root_, {"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
  if (found.succeeded()) return last_line(found.output);
  if (last_line(git(root_, {"rev-parse", "--is-shallow-repository"})) != "true")
    throw UsageError(fmt::format("'{}' is not a commit of {}", ref, root_.string()));
  const std::string branch = ref.starts_with("origin/") ? ref.substr(7) : ref;
  const bool is_commit =
      ref.size() == 40 && ref.find_first_not_of("0123456789abcdef") == std::string::npos;
  const bool is_named = ref.find_first_of("~^@") == std::string::npos &&
                        ref.find_first_not_of("0123456789abcdef") != std::string::npos;
  const std::string fetch =
      is_commit  ? "--depth=1 origin " + ref
      : is_named ? "--depth=1 origin " +
                       shell_word(branch + ":" + (branch == ref ? ref : "refs/remotes/" + ref))
                 : "--unshallow origin";
  throw UsageError(
      fmt::format("'{}' is not in this shallow clone. Fetch it with: git fetch {}", ref, fetch));
}

std::optional<std::string> Repository::base_of_merge(const std::string& commit,
                                                     bool is_request) const {
  // From the object, since a shallow clone hides the parents.
  const std::string object = git(root_, {"cat-file", "commit", commit});
  const std::size_t message_at = std::min(object.find("\n\n"), object.size());
  Words parents;
  for (const std::string& line : split(object.substr(0, message_at), '\n')) {
    if (line.starts_with("parent ")) parents.push_back(field(line, "parent"));
  }
  if (parents.size() != 2) return std::nullopt;
  const auto is_in = [&](const std::string& one, const Words& branches) {
    return std::ranges::any_of(branches, [&](const std::string& branch) {
      return try_git(root_, {"merge-base", "--is-ancestor", "--end-of-options", one, branch})
          .succeeded();
    });
  };
  Words local, remote{"origin/HEAD"};
  for (const std::string& name :
       Words{environment("GITHUB_BASE_REF"), environment("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
             "main", "master"}) {
    local.push_back("refs/heads/" + name);
    remote.push_back("origin/" + name);
  }

  // A merge of the target into the request's branch has the author's own commit first.
  const bool is_githubs =
      trim(object.substr(message_at)).starts_with("Merge " + parents[1] + " into ") ||
      (environment("GITHUB_EVENT_NAME").starts_with("pull_request") &&
       contains({"", commit}, environment("GITHUB_SHA")));
  const bool is_gitlabs = environment("CI_MERGE_REQUEST_EVENT_TYPE") == "merged_result";
  const bool is_into_target =
      (is_in(parents[0], local) || is_in(parents[0], remote)) && !is_in(commit, remote);
  const bool is_on_no_branch =
      !try_git(root_, {"symbolic-ref", "--quiet", "HEAD"}).succeeded() && !is_in(commit, local);
  if (is_githubs || is_gitlabs || (is_into_target && (is_request || is_on_no_branch)))
    return resolve(parents[0]);
  return std::nullopt;
}

Words Repository::changed_files(const std::string& one, const std::string& other) const {
  Words arguments{
      "diff", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=none", "-z", one,
      other,  "--"};
  std::erase(arguments, "");
  Words names = names_in(git(root_, arguments));
  if (one.empty() || other.empty())
    append(names, names_in(git(root_, {"ls-files", "-z", "--others", "--exclude-standard"})));
  return names;
}

Words Repository::files_that_mention(const Words& words, const std::string& commit) const {
  Words arguments{"grep", "--no-color", "--files-with-matches", "-z", "-I", "--fixed-strings"};
  for (const std::string& word : words) append(arguments, {"-e", word});
  append(arguments, {commit.empty() ? "--untracked" : commit, "--"});
  const Finished finished = try_git(root_, arguments);
  const bool found_none =
      finished.ending && finished.ending->signal == 0 && finished.ending->status == 1;
  if (!finished.succeeded() && !found_none)
    throw std::runtime_error("git grep failed: " + first_line(finished.output));
  Words names = names_in(finished.output);
  for (std::string& name : names) name.erase(0, commit.empty() ? 0 : commit.size() + 1);
  return names;
}

Checkout Repository::check_out(const std::string& commit, const std::string& side) const {
  const fs::path folder = build_cache_folder() / "commits";
  fs::create_directories(folder);
  // All names have one length, so that objects which hold their paths differ in nothing else.
  const fs::path root = fs::canonical(folder) /
                        fmt::format("{:_<40.40}-{}", commit.empty() ? "work-tree" : commit, side);
  Checkout checkout{commit, root, lock_of(root, LOCK_EX)};
  const fs::path mark = root.string() + ".whole";
  if (commit.empty() || !fs::exists(mark)) {
    fs::remove_all(root);
    commit.empty() ? export_work_tree(root_, root) : export_commit(root_, commit, root);
  }
  write_file(mark, "");
  remove_oldest(folder);
  return checkout;
}

}  // namespace kj
