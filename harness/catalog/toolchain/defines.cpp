#include "catalog/toolchain/defines.hpp"

#include <re2/re2.h>

#include "base/system/encoding.hpp"
#include "catalog/sources/solution_folder.hpp"

namespace kj {

std::map<std::string, std::string> defines_in(const Words& flags) {
  static const RE2 define(R"(-D([A-Za-z_]\w*)(=[^\n]*)?)", RE2::Latin1);
  std::map<std::string, std::string> defines;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string flag =
        flags[i] == "-D" && i + 1 < flags.size() ? "-D" + flags[++i] : flags[i];
    if (std::string name, value; RE2::FullMatch(flag, define, &name, &value))
      defines[name] = value.empty() ? "1" : value.substr(1);
  }
  return defines;
}

bool assigns_at_top_level(const std::string& python, const std::string& name) {
  return RE2::PartialMatch(
      python,
      RE2(R"((?:^|\n)(?:\w+ *= *)*)" + name + R"([ \t]*(?::[^=\r\n]*)?=[^=])", RE2::Latin1));
}

void pass_defines(Solution& solution, const Words& flags) {
  Words lines;
  for (const auto& [name, value] : defines_in(flags)) {
    if (assigns_at_top_level(read_source(sources_of(solution)[0]), name))
      lines.push_back(std::string(name).append("=").append(value));
  }
  if (lines.empty()) return;
  solution.environment[defines_variable] = join(lines, "\n");
  solution.flags = "-D" + join(lines, " -D");
}

}  // namespace kj
