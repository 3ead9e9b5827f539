// One command's arguments, parsed against the options that it declares.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/system/enum_names.hpp"
#include "base/system/text.hpp"

namespace kj {

struct Option {
  std::string name;   ///< Without dashes; "output,o" adds a short form.
  std::string value;  ///< What the help calls its value; empty for a switch.
  std::string help;
  bool repeatable = false;

  [[nodiscard]] std::string long_name() const { return name.substr(0, name.find(',')); }
};

using Options = std::vector<Option>;

/// Every function throws UsageError for a value that is not what it asks for.
class Arguments {
 public:
  Arguments(const Words& words, const Options& options);

  [[nodiscard]] const Words& positional() const { return positional_; }
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] Words all(const std::string& name) const;
  /// The same, split at commas.
  [[nodiscard]] Words items(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  /// The first of `choices` if the option was not given.
  [[nodiscard]] std::string choice(const std::string& name, const Words& choices) const;
  template <Named Enum>
  [[nodiscard]] Enum choice(const std::string& name) const {
    return *from_name<Enum>(choice(name, all_names<Enum>()));
  }
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& name, std::int64_t least,
                                                    std::int64_t most) const;
  /// Separated by commas; each once.
  [[nodiscard]] std::vector<int> integers(const std::string& name, int least, int most) const;
  [[nodiscard]] std::optional<double> seconds(const std::string& name) const;
  /// "512M", "2GiB"; a bare number is MiB.
  [[nodiscard]] std::optional<std::int64_t> bytes(const std::string& name) const;
  /// Every value, split into words as a shell would.
  [[nodiscard]] Words shell_words(const std::string& name) const;
  /// Those of the options `names` that were given, as words of a command line.
  [[nodiscard]] Words given(const Words& names) const;

  /// As if the positional argument had been `word`, and the option had been given too.
  void restate(std::size_t place, const std::string& word, const std::string& option,
               const std::string& value) {
    values_[option].push_back(value);
    positional_.at(place) = word;
  }

 private:
  std::map<std::string, Words> values_;
  Words positional_;
};

std::string describe_options(const Options& options);

}  // namespace kj
