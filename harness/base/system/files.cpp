#include "base/system/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/system/descriptor.hpp"
#include "base/system/hash.hpp"
#include "base/system/text.hpp"

namespace kj {
namespace {

// False on an error. Stops once `content` is past the limit.
bool read_all(const fs::path& path, std::int64_t limit_bytes, std::string& content) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1 << 16> buffer;
  while (file && std::ssize(content) <= limit_bytes) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count <= 0) return count == 0;
    content.append(buffer.data(), count);
  }
  return static_cast<bool>(file);
}

bool write_all(const Descriptor& file, std::string_view content) {
  while (file && !content.empty()) {
    const ssize_t count = write(file.get(), content.data(), content.size());
    if (count < 0 && errno != EINTR) return false;
    content.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return static_cast<bool>(file);
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

// A link is followed, so that replacing the file keeps the link.
fs::path target_of(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : target;
}

}  // namespace

std::string read_file(const fs::path& path, std::int64_t limit_bytes) {
  std::error_code unknown;
  const bool too_large =
      fs::file_size(path, unknown) > static_cast<std::uintmax_t>(limit_bytes) && !unknown;
  std::string content;
  if (!too_large && !read_all(path, limit_bytes, content)) {
    throw UsageError(fmt::format("{}: cannot read it: {}", path.string(), errno_text()));
  }
  if (too_large || std::ssize(content) > limit_bytes) {
    throw UsageError(fmt::format("{}: it is larger than the limit of {}", path.string(),
                                 bytes_text(limit_bytes)));
  }
  return content;
}

std::string read_if_present(const fs::path& path) {
  std::string content;
  return read_all(path, std::int64_t{1} << 30, content) ? content : "";
}

void prepare_to_write(const fs::path& path) {
  if (path.empty()) throw UsageError("the name of the file to write is empty");
  if (is_stream(path)) return;
  const auto refuse = [&](const std::string& why) {
    return UsageError(fmt::format("{}: cannot write it: {}", path.string(), why));
  };
  std::error_code error;
  if (fs::is_directory(path, error) || !path.has_filename()) throw refuse("it is a directory");
  const fs::path folder = target_of(path).parent_path();
  fs::create_directories(folder, error);
  if (error) throw refuse(error.message());
  std::string probe = folder / ".kjudge-XXXXXX";
  if (!Descriptor(mkstemp(probe.data()))) throw refuse(errno_text());
  unlink(probe.c_str());
}

void write_file(const fs::path& path, std::string_view content) {
  const std::string what = "cannot write " + path.string();
  if (is_stream(path)) {
    require_system(write_all(Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC)), content),
                   what.c_str());
    return;
  }
  const fs::path target = target_of(path);
  const fs::path draft = target.parent_path() / fmt::format(".kjudge-{}.part", random_token());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (write_all(file, content) && fsync(file.get()) == 0 &&
      rename(draft.c_str(), target.c_str()) == 0)
    return;
  const int cause = errno;
  unlink(draft.c_str());
  throw std::system_error(cause, std::generic_category(), what);
}

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

bool is_below(const fs::path& path, const fs::path& folder) {
  const auto [rest, unmatched] = std::ranges::mismatch(path, folder);
  return unmatched == folder.end() && rest != path.end();
}

void write_new_file(const fs::path& path, std::string_view content, std::string_view advice) {
  prepare_to_write(path);
  if (!Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) {
    throw UsageError(errno == EEXIST ? fmt::format("{} already exists, and was left alone ({})",
                                                   path.string(), advice)
                                     : path.string() + ": cannot write it: " + errno_text());
  }
  write_file(path, content);
}

std::string file_name_for(std::string_view text) {
  std::string name(text.substr(0, 80));
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '-' && c != '.') c = '_';
  }
  if (name.starts_with('.') || name.starts_with('-')) name[0] = '_';
  return name == text && !name.empty() ? name : name + "-" + sha256(text).substr(0, 8);
}

Paths sorted_entries(const fs::path& folder) {
  std::error_code absent;
  Paths entries(fs::directory_iterator(folder, absent), {});
  std::ranges::sort(entries);
  return entries;
}

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension) {
  Paths files = sorted_entries(folder);
  std::erase_if(files, [&](const fs::path& file) { return file.extension() != extension; });
  return files;
}

}  // namespace kj
