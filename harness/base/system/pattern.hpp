// A regular expression, in RE2's syntax.
#pragma once

#include <memory>
#include <string>

namespace re2 {
class RE2;
}

namespace kj {

class Pattern {
 public:
  /// Throws UsageError, which starts with `where`.
  Pattern(const std::string& text, const std::string& where);

  [[nodiscard]] const std::string& text() const;
  /// Anywhere in `name`.
  [[nodiscard]] bool matches(const std::string& name) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

}  // namespace kj
