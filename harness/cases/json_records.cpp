#include "cases/json_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "cases/task.hpp"
#include "system/encoding.hpp"
#include "system/errors.hpp"
#include "system/text.hpp"

namespace kj {
namespace {

using Json = nlohmann::json;

// Cuts the text into its outermost objects, which the JSON library then parses one by one.
class Scanner {
 public:
  Scanner(std::string_view text, std::string file) : rest_(text), file_(std::move(file)) {}

  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] UsageError error(int line, std::string_view cause) const {
    return UsageError(fmt::format("{}:{}: {}", file_, line, cause));
  }

  // Moves to the next object's brace. False at the end of the text.
  bool find_object() {
    while (!rest_.empty() && rest_[0] != '{') {
      const char c = rest_[0];
      if (rest_.starts_with(byte_order_mark)) {  // also where files were concatenated
        rest_.remove_prefix(byte_order_mark.size());
        continue;
      }
      if (c == (in_array_ ? ']' : '[')) {
        in_array_ = !in_array_;
      } else if (c == '[') {
        throw error(line_, "arrays are nested too deeply here: expected a JSON object ('{')");
      } else if (std::string_view(" \t\r\n,\x1a").find(c) == std::string_view::npos) {
        throw error(
            line_,
            fmt::format("expected a JSON object ('{{'), found '{}'",
                        rest_.substr(0, std::min<std::size_t>(rest_.find_first_of("\r\n"), 20))));
      }
      take();
    }
    if (rest_.empty() && in_array_)
      throw error(line_, "the file ends before its array is closed by ']'");
    return !rest_.empty();
  }

  // An object that is never closed runs to the end, and the parser says where it went wrong.
  std::string take_object() {
    std::string object;
    int depth = 0;
    do {
      if (take_bare_word(object)) continue;
      const char c = take();
      object += c;
      if (c == '"') take_rest_of_string(object);
      if (c == '}' || c == ']') --depth;
      if ((c == '{' || c == '[') && ++depth > limits::nesting) {
        throw error(line_, fmt::format("the nesting is deeper than the limit of {} levels",
                                       limits::nesting));
      }
      // In JSON Lines, an object that starts a line means that the one before it was cut short.
      if (c == '\n' && rest_.starts_with('{') && object.find('\n') + 1 == object.size()) break;
    } while (depth > 0 && !rest_.empty());
    return std::string(trim(object));
  }

 private:
  // Every kind of line end comes out as one line feed.
  char take() {
    if (rest_.starts_with("\r\n")) rest_.remove_prefix(1);
    const char c = rest_[0] == '\r' ? '\n' : rest_[0];
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  void take_rest_of_string(std::string& object) {
    for (bool escaped = false; !rest_.empty();) {
      const char c = take();
      object += c;
      if ((c == '"' && !escaped) || c == '\n') return;
      escaped = c == '\\' && !escaped;
    }
  }

  bool take_bare_word(std::string& object) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 3> words{
        {{"NaN", R"("nan")"}, {"Infinity", R"("inf")"}, {"-Infinity", R"("-inf")"}}};
    for (const auto& [bare, quoted] : words) {
      if (!rest_.starts_with(bare)) continue;
      rest_.remove_prefix(bare.size());
      object += quoted;
      return true;
    }
    return false;
  }

  std::string_view rest_;
  std::string file_;
  int line_ = 1;
  bool in_array_ = false;
};

// The library's message, without its own identifiers and positions.
std::string cause_of(const Json::exception& error) {
  std::string_view text = error.what();
  const std::size_t dash = text.find(" - ");
  text.remove_prefix(dash != std::string_view::npos ? dash + 3 : text.find("] ") + 2);
  return "invalid JSON: " + std::string(text.substr(0, 200));
}

Json parse(const std::string& text, int line, const Scanner& scanner) {
  std::vector<std::set<std::string>> keys;
  const auto refuse_repeated_keys = [&](int, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key &&
        !keys.back().insert(parsed.get<std::string>()).second) {
      throw scanner.error(line, fmt::format("the key {} is given twice", parsed.dump()));
    }
    return true;
  };
  try {
    return Json::parse(text, refuse_repeated_keys);
  } catch (const Json::parse_error& error) {
    const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
    throw scanner.error(line + static_cast<int>(std::ranges::count(before, '\n')), cause_of(error));
  } catch (const Json::exception& error) {
    throw scanner.error(line, cause_of(error));
  }
}

}  // namespace

void read_json_records(const fs::path& path, const std::function<void(const Json&, int)>& visit) {
  const std::string text = read_text_file(path, limits::case_file_bytes);
  Scanner scanner(text, path.string());
  while (scanner.find_object()) {
    const int line = scanner.line();
    visit(parse(scanner.take_object(), line, scanner), line);
  }
}

void read_json_object(const fs::path& path, const std::function<void(const Json&)>& visit) {
  int count = 0;
  read_json_records(path, [&](const Json& object, int line) {
    try {
      if (++count > 1) throw InvalidCase("the file must hold one object, and here is a second");
      visit(object);
    } catch (const InvalidCase& error) {
      throw UsageError(fmt::format("{}:{}: {}", path.string(), line, error.what()));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}:{}: {}", path.string(), line, error.what()));
    }
  });
  if (count == 0) throw UsageError(path.string() + ":1: the file is empty");
}

}  // namespace kj
