// The commands of kjudge.
#pragma once

#include <cstdio>
#include <string>

#include "app/cli/arguments.hpp"
#include "base/system/errors.hpp"

namespace kj {

struct Command {
  std::string name;
  std::string operands;  ///< As the usage line shows them.
  std::string summary;
  std::string example;
  Options options;
  ExitStatus (*execute)(const Arguments&);
  /// Options that start with this belong to a library. They arrive among the positional arguments.
  std::string foreign_prefix{};
};

/// Each command's file defines one of these. `place` orders the help.
struct CommandEntry {
  CommandEntry(int place, Command (*describe)());
};

std::vector<Command> all_commands();

inline void print(const std::string& text, std::FILE* stream = stdout) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

}  // namespace kj
