#include "app/ab/loads.hpp"

#include <elf.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>

#include "base/system/hash.hpp"
#include "base/system/paths.hpp"
#include "catalog/sources/solution_folder.hpp"
#include "worker/load_log.hpp"

namespace kj {
namespace {

bool is_elf(std::string_view bytes) {
  return bytes.starts_with(ELFMAG) && bytes.size() >= sizeof(Elf64_Ehdr);
}

// What the loader maps of a shared object. That leaves out symbols, debugging information and the
// build's identifier, which change with a comment or a file's name.
std::string mapped_part(std::string bytes) {
  Elf64_Ehdr header;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.e_type != ET_DYN || header.e_phoff > bytes.size() ||
      header.e_phnum * sizeof(Elf64_Phdr) > bytes.size() - header.e_phoff)
    return bytes;
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  std::memcpy(segments.data(), &bytes[header.e_phoff], segments.size() * sizeof(Elf64_Phdr));
  std::erase_if(segments, [&](const Elf64_Phdr& one) {
    return one.p_offset > bytes.size() || one.p_filesz > bytes.size() - one.p_offset;
  });
  std::fill_n(bytes.begin(), sizeof header, '\0');
  for (const Elf64_Phdr& one : segments) {
    if (one.p_type == PT_NOTE) std::fill_n(&bytes[one.p_offset], one.p_filesz, '\0');
  }
  std::string mapped;
  for (const Elf64_Phdr& one : segments) {
    if (one.p_type == PT_LOAD) mapped += bytes.substr(one.p_offset, one.p_filesz);
  }
  return mapped;
}

// The folder of the installed package that holds it, or else itself.
fs::path package_of(const fs::path& file) {
  fs::path start;
  for (const fs::path& part : file) {
    const bool is_package = contains({"site-packages", "dist-packages"}, start.filename().string());
    start /= part;
    if (is_package) break;
  }
  return start;
}

// kjudge, its cache or an interpreter may have been put in the work tree.
bool is_installed_in(const fs::path& tree, const fs::path& file) {
  if (package_of(file / "x") != file / "x") return true;
  for (const fs::path& ours : {library_folder(), build_cache_folder()}) {
    if (is_below(file, fs::weakly_canonical(ours)) && !is_below(tree, fs::weakly_canonical(ours)))
      return true;
  }
  for (fs::path folder = file.parent_path(); folder != tree; folder = folder.parent_path()) {
    if (fs::exists(folder / "pyvenv.cfg") || fs::exists(folder / "conda-meta")) return true;
  }
  return false;
}

bool is_code(const fs::path& file) {
  return language_of(file) || file.extension() == ".pyc" ||
         file.filename().string().find(".so.") != std::string::npos;
}

}  // namespace

Loads::Loads(const Commits* commits) : commits_(commits), logs_(temporary_folder()) {}

fs::path Loads::log_folder(int side) const {
  return fs::absolute(logs_.path()) / std::to_string(side);
}

const Checkout& Loads::checkout(int side) const {
  return side == 0 ? commits_->old_side : commits_->new_side;
}

void Loads::start(std::vector<Solution>& both) const {
  for (const int side : {0, 1}) {
    fs::create_directory(log_folder(side));
    both[side].environment[load_log_variable] = log_folder(side);
  }
}

void Loads::finish(std::vector<Solution>& both) {
  for (const int side : {0, 1}) {
    both[side].environment.erase(load_log_variable);
    std::set<std::string> named;
    for (const fs::path& log : fs::directory_iterator(log_folder(side))) {
      if (!fs::is_regular_file(fs::symlink_status(log))) continue;
      for (const std::string& path : split(read_file(log), '\0')) named.insert(path);
    }
    for (const fs::path path : named) {
      std::error_code absent;
      const fs::path real = fs::canonical(path, absent);
      if (!absent && fs::is_regular_file(real, absent) && !is_below(real, "/proc") &&
          !is_below(real, "/sys"))
        files_[side].insert(package_of(real));
    }
  }
}

std::optional<fs::path> Loads::stray_file(int side) const {
  if (commits_ == nullptr) return std::nullopt;
  for (const fs::path& file : files_[side]) {
    for (const fs::path& tree : {checkout(1 - side).root, commits_->repository.root()}) {
      if (!is_below(file, tree) || is_installed_in(tree, file)) continue;
      if (is_code(file) || contains(commits_->changed, file.lexically_relative(tree).string()))
        return file;
    }
  }
  return std::nullopt;
}

// Compiled code reads files unseen.
bool Loads::mentions_changed_file(const std::string& code) const {
  return commits_ != nullptr && std::ranges::any_of(commits_->changed, [&](const fs::path& file) {
           const std::string extension = file.extension();
           const bool is_source = is_code(file) || contains({".h", ".hpp", ".cuh"}, extension);
           return !is_source && code.find(extension.empty() ? file.filename().string()
                                                            : extension) != std::string::npos;
         });
}

bool Loads::are_identical(const std::vector<Solution>& both) const {
  std::array<std::set<std::pair<fs::path, std::string>>, 2> contents;
  for (const int side : {0, 1}) {
    // A log is lost where the workers were on other hosts.
    if (!fs::exists(log_folder(side) / "libraries")) return false;
    const fs::path entry = fs::weakly_canonical(both[side].loadable);
    const fs::path home = commits_ != nullptr ? checkout(side).root : entry.parent_path();
    std::set<fs::path> files = files_[side];
    files.insert(entry);
    for (const fs::path& file : files) {
      if (file != entry && files_[1 - side].contains(file)) continue;
      if (!fs::is_regular_file(file)) return false;
      std::string code = read_file(file);
      if (is_elf(code)) code = mapped_part(std::move(code));
      if (commits_ != nullptr) boost::replace_all(code, home.filename().string(), "");
      if (mentions_changed_file(code)) return false;
      contents[side].emplace(file == entry          ? ""
                             : is_below(file, home) ? file.lexically_relative(home)
                                                    : file.filename(),
                             sha256(code));
    }
  }
  return contents[0] == contents[1] && both[0].device == both[1].device &&
         both[0].environment.contains(reference_variable) ==
             both[1].environment.contains(reference_variable);
}

}  // namespace kj
