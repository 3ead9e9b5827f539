#include "model/formats/json_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "base/system/encoding.hpp"
#include "base/system/errors.hpp"
#include "base/system/text.hpp"
#include "model/types/task.hpp"

namespace kj {
namespace {

using Json = nlohmann::json;

// Python's json module writes these, and JSON has no such words, nor the library a way to
// take them.
std::string with_bare_words_quoted(std::string_view rest) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> words{
      {{"NaN", R"("nan")"}, {"Infinity", R"("inf")"}, {"-Infinity", R"("-inf")"}}};
  std::string text;
  for (bool is_in_string = false; !rest.empty();) {
    const auto* word = std::ranges::find_if(
        words, [&](const auto& one) { return !is_in_string && rest.starts_with(one.first); });
    const std::string_view taken =
        word != words.end() ? word->first : rest.substr(0, rest[0] == '\\' ? 2 : 1);
    text += word != words.end() ? word->second : taken;
    is_in_string = is_in_string != (taken == "\"");
    rest.remove_prefix(taken.size());
  }
  return text;
}

// Follows the library through one value, for what it would accept and a case file may not have.
class Validator final : public nlohmann::json_sax<Json> {
 public:
  std::string objection;

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }

  bool start_object(std::size_t /*size*/) override {
    keys_.emplace_back();
    return std::ssize(keys_) <= limits::nesting ||
           object(
               fmt::format("the nesting is deeper than the limit of {} levels", limits::nesting));
  }
  bool key(string_t& name) override {
    return keys_.back().insert(name).second ||
           object(fmt::format("the key {} is given twice", Json(name).dump()));
  }
  bool end_object() override {
    keys_.pop_back();
    return true;
  }
  // The library's message, without its own identifiers and positions.
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    std::string_view text = error.what();
    const std::size_t dash = text.find(" - ");
    text.remove_prefix(dash != std::string_view::npos ? dash + 3 : text.find("] ") + 2);
    return object("invalid JSON: " + std::string(text.substr(0, 200)));
  }

 private:
  bool object(std::string why) {
    objection = std::move(why);
    return false;
  }

  std::vector<std::set<std::string>> keys_;
};

// The outermost objects of a text, whatever separates them.
class Records {
 public:
  Records(std::string text, std::string file)
      : stream_(std::move(text)), text_(stream_.view()), file_(std::move(file)) {}

  [[nodiscard]] int line() const { return line_; }

  // Moves to the next object's brace. False at the end of the text.
  bool find_object() {
    for (std::string_view rest; !(rest = text_.substr(at_)).empty() && rest[0] != '{';) {
      const bool is_mark = rest.starts_with(byte_order_mark);  // where files were concatenated
      if (rest[0] == (in_array_ ? ']' : '[')) {
        in_array_ = !in_array_;
      } else if (rest[0] == '[') {
        refuse("arrays are nested too deeply here: expected a JSON object ('{')");
      } else if (!is_mark && rest.substr(0, 1).find_first_of(" \t\n,\x1a") != 0) {
        refuse(fmt::format("expected a JSON object ('{{'), found '{}'",
                           rest.substr(0, std::min<std::size_t>(rest.find('\n'), 20))));
      }
      move_to(at_ + (is_mark ? byte_order_mark.size() : 1));
    }
    if (at_ == text_.size() && in_array_) refuse("the file ends before its array is closed by ']'");
    return at_ < text_.size();
  }

  Json take_object() {
    Validator validator;
    stream_.seekg(static_cast<std::streamoff>(at_));
    const bool is_valid = Json::sax_parse(stream_, &validator, Json::input_format_t::json, false);
    stream_.clear();
    std::string_view read = text_.substr(at_, static_cast<std::size_t>(stream_.tellg()) - at_);
    // In JSON Lines, an object that starts a line means that the one before it was cut short.
    if (!is_valid && read.ends_with("\n{")) read.remove_suffix(1);
    move_to(at_ + trim(read).size());
    if (!is_valid) refuse(validator.objection);
    return Json::parse(read);
  }

 private:
  void move_to(std::size_t place) {
    line_ += static_cast<int>(std::ranges::count(text_.substr(at_, place - at_), '\n'));
    at_ = place;
  }
  [[noreturn]] void refuse(std::string_view cause) const {
    throw UsageError(fmt::format("{}:{}: {}", file_, line_, cause));
  }

  std::istringstream stream_;
  std::string_view text_;
  std::string file_;
  std::size_t at_ = 0;
  int line_ = 1;
  bool in_array_ = false;
};

}  // namespace

void read_json_records(const fs::path& path, const std::function<void(const Json&, int)>& visit) {
  Records records(with_bare_words_quoted(read_text_file(path, limits::case_file_bytes)), path);
  while (records.find_object()) {
    const int line = records.line();
    visit(records.take_object(), line);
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
