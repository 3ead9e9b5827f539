#include "base/system/encoding.hpp"

#include <iconv.h>
#include <re2/re2.h>

#include "base/system/errors.hpp"

namespace kj {
namespace {

// Windows PowerShell redirects output as UTF-16.
std::string from_utf16(std::string& bytes, const fs::path& path) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t from_left = bytes.size();
  std::size_t to_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &from, &from_left, &to, &to_left);
    iconv_close(converter);
  }
  if (from_left != 0)
    throw UsageError(path.string() + ": it starts as UTF-16 but is not (save it as UTF-8)");
  text.resize(text.size() - to_left);
  return text;
}

std::string with_plain_lines(std::string text) {
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.find('\r') != std::string::npos) RE2::GlobalReplace(&text, "\r\n?", "\n");
  return text;
}

}  // namespace

std::string read_source(const fs::path& path) { return with_plain_lines(read_file(path)); }

std::string read_text_file(const fs::path& path, std::int64_t limit_bytes) {
  std::string text = read_file(path, limit_bytes);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = from_utf16(text, path);
  return with_plain_lines(std::move(text));
}

}  // namespace kj
