#include "app/cli/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <charconv>
#include <sstream>

#include "base/system/errors.hpp"
#include "model/formats/json_values.hpp"

namespace kj {
namespace {

namespace po = boost::program_options;

po::options_description description_of(const Options& options) {
  po::options_description description("Options", 100);
  for (const Option& option : options) {
    if (option.value.empty()) {
      description.add_options()(option.name.c_str(), option.help.c_str());
    } else {
      description.add_options()(option.name.c_str(),
                                po::value<std::string>()->value_name(option.value),
                                option.help.c_str());
    }
  }
  return description;
}

UsageError bad_value(const std::string& name, std::string_view value, std::string_view wanted) {
  return UsageError(fmt::format("--{} takes {}, not '{}'", name, wanted, value));
}

std::int64_t parse_integer(const std::string& name, std::string_view text, std::int64_t least,
                           std::int64_t most) {
  const std::optional<std::int64_t> number = parse_number(text);
  if (!number || *number < least || *number > most)
    throw bad_value(name, text, fmt::format("a whole number from {} to {}", least, most));
  return *number;
}

// A positive number, and the unit after it in lower case.
std::optional<std::pair<double, std::string>> parse_quantity(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !(number > 0 && number < 1e12)) return std::nullopt;
  return std::pair(number, lower_case(trim(text.substr(end - text.data()))));
}

}  // namespace

Arguments::Arguments(const Words& words, const Options& options) {
  const po::options_description description = description_of(options);
  try {
    // Abbreviations would break as options are added.
    const int style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    for (const po::option& parsed :
         po::command_line_parser(words).options(description).style(style).run().options) {
      Words& values = parsed.position_key >= 0 ? positional_ : values_[parsed.string_key];
      append(values, parsed.value);
    }
  } catch (const po::unknown_option& error) {
    Words known;
    for (const Option& option : options) known.push_back("--" + option.long_name());
    const std::string written = split(error.get_option_name(), '=')[0];
    const std::string guess = nearest(written, known);
    throw UsageError(fmt::format(
        "unknown option '{}'{}", written,
        guess.empty() ? " (--help lists the options)" : "; did you mean '" + guess + "'?"));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
  for (const Option& option : options) {
    if (!option.repeatable && all(option.long_name()).size() > 1)
      throw UsageError("--" + option.long_name() + " is given more than once");
  }
}

Words Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : Words{};
}

Words Arguments::items(const std::string& name) const {
  Words items = has(name) ? split(join(all(name), ","), ',') : Words{};
  for (std::string& item : items) item = std::string(trim(item));
  return items;
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  return has(name) ? std::optional(values_.at(name).at(0)) : std::nullopt;
}

std::string Arguments::choice(const std::string& name, const Words& choices) const {
  std::string value = text(name).value_or(choices[0]);
  if (!contains(choices, value)) throw UsageError(unknown_name("--" + name, value, choices));
  return value;
}

std::optional<std::int64_t> Arguments::integer(const std::string& name, std::int64_t least,
                                               std::int64_t most) const {
  return has(name) ? std::optional(parse_integer(name, *text(name), least, most)) : std::nullopt;
}

std::vector<int> Arguments::integers(const std::string& name, int least, int most) const {
  std::vector<int> numbers;
  for (const std::string& word : items(name)) {
    const auto number = static_cast<int>(parse_integer(name, word, least, most));
    if (std::ranges::count(numbers, number) == 0) numbers.push_back(number);
  }
  return numbers;
}

std::optional<double> Arguments::seconds(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const auto quantity = parse_quantity(*text(name));
  if (!quantity || !contains({"", "s"}, quantity->second))
    throw bad_value(name, *text(name), "a positive number of seconds");
  return quantity->first;
}

std::optional<std::int64_t> Arguments::bytes(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const auto quantity = parse_quantity(*text(name));
  double unit = 1;
  for (const std::string letter : {"k", "m", "g", "t"}) {
    unit *= 1024;
    if (quantity && contains({letter, letter + "b", letter + "ib"},
                             quantity->second.empty() ? "m" : quantity->second)) {
      return static_cast<std::int64_t>(std::min(quantity->first * unit, 0x1p62));
    }
  }
  throw bad_value(name, *text(name), "a size such as 512M or 4G");
}

Words Arguments::shell_words(const std::string& name) const {
  Words words;
  for (const std::string& value : all(name)) {
    try {
      std::ranges::copy(po::split_unix(value), std::back_inserter(words));
    } catch (const std::runtime_error&) {
      throw bad_value(name, value, "words with valid quotes and escapes");
    }
  }
  return words;
}

Words Arguments::given(const Words& names) const {
  Words words;
  for (const std::string& name : names) {
    if (has(name) && all(name).empty()) words.push_back("--" + name);
    for (const std::string& value : all(name)) append(words, {"--" + name, value});
  }
  return words;
}

std::string describe_options(const Options& options) {
  std::ostringstream text;
  text << description_of(options);
  return text.str();
}

}  // namespace kj
