// Runs the real kjudge as a user would, and reads what it wrote.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <string>
#include <vector>

#include "base/system/files.hpp"

namespace kj::test {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A part of a JSON document, without the JSON library's compile time.
class Node {
 public:
  Node() = default;
  static Node parse(const std::string& text);

  /// By a path such as "time/median_s" or "results/0". Absent if there is nothing there.
  Node operator[](const std::string& path) const;
  [[nodiscard]] bool exists() const { return value_ != nullptr; }
  /// A string's own text, any other value as JSON, or empty if absent.
  [[nodiscard]] std::string text() const;
  /// Throws unless it is a number.
  [[nodiscard]] double number() const;
  [[nodiscard]] std::vector<Node> items() const;

 private:
  std::shared_ptr<const nlohmann::json> value_;
};

struct Ran {
  int status = 0;  ///< 128 plus the number of a signal, as in a shell.
  std::string out;
  std::string err;
  Node report;

  /// Of one solution, or of all.
  [[nodiscard]] std::vector<Node> results(const std::string& solution = "") const;
  /// Of the first result.
  [[nodiscard]] std::string first(const std::string& path) const {
    return report["results/0/" + path].text();
  }
  [[nodiscard]] int count(const std::string& verdict, const std::string& solution = "") const;
  /// True if it exited 0 with results, and every one is a pass.
  [[nodiscard]] bool all_pass() const;
};

std::ostream& operator<<(std::ostream& stream, const Ran& run);

/// Runs a bash script in scratch(), with the built kjudge first on PATH.
Ran shell(const std::string& script);

/// Runs kjudge in scratch(). A command that writes a report also gets --json, and the report is
/// read. It shrinks no failure unless it is given --shrink-to, and `check` and `run` get a seed.
/// A run that other programs kept from timing, and no other, is made up to three times.
Ran kjudge(Words arguments, const std::map<std::string, std::string>& environment = {});

/// The running test's own folder, which is removed when the test program ends.
fs::path scratch();
/// Writes a file in scratch(), and returns its path.
std::string write(const std::string& name, const std::string& content);
std::string read(const fs::path& path);

/// A path in the source tree, and one in the build tree.
std::string source(const std::string& relative);
std::string built(const std::string& relative);

/// What `kjudge doctor` would say of a part such as "torch". With KJUDGE_TEST_REQUIRE=torch,...
/// set, as CI does, a listed part counts as present, so that its tests fail rather than skip.
bool has_part(const std::string& name);
bool is_required(const std::string& name);

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

/// `count` as text, or a twentieth of it in the sanitizer build, which is many times slower.
inline std::string many(int count) {
  return std::to_string(is_sanitized ? (count + 19) / 20 : count);
}

}  // namespace kj::test

#define SKIP_WITHOUT(part) \
  if (!kj::test::has_part(part)) GTEST_SKIP() << "this machine lacks " << (part)

/// The same for what only the tests need, which is there if `is_present`.
#define SKIP_UNLESS(part, is_present) \
  if (!kj::test::is_required(part) && !(is_present)) GTEST_SKIP() << "this machine lacks " << (part)

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)
