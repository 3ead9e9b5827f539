#include "system/pattern.hpp"

#include <fmt/format.h>
#include <regex.h>

#include <array>

#include "system/errors.hpp"

namespace kj {

struct Pattern::Compiled {
  Compiled(const std::string& text, const std::string& where) {
    std::string posix;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const std::string token = text.substr(i, text[i] == '\\' ? 2 : 1);
      posix += token == "\\d" ? "[0-9]" : token;
      i += token.size() - 1;
    }
    if (const int error = regcomp(&expression, posix.c_str(), REG_EXTENDED | REG_NOSUB)) {
      std::array<char, 200> cause{};
      regerror(error, &expression, cause.data(), cause.size());
      throw UsageError(
          fmt::format("{} '{}' is not a valid regular expression: {}", where, text, cause.data()));
    }
  }
  Compiled(const Compiled&) = delete;
  Compiled& operator=(const Compiled&) = delete;
  ~Compiled() { regfree(&expression); }

  regex_t expression{};
};

Pattern::Pattern(std::string text, const std::string& where)
    : text_(std::move(text)), compiled_(std::make_shared<Compiled>(text_, where)) {}

bool Pattern::matches(const std::string& name) const {
  return regexec(&compiled_->expression, name.c_str(), 0, nullptr, 0) == 0;
}

}  // namespace kj
