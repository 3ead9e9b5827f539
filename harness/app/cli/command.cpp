#include "app/cli/command.hpp"

#include "catalog/toolchain/gpus.hpp"

namespace kj {
namespace {

// A function, since entries are made before this file's own statics may be.
auto& entries() {
  static std::multimap<int, Command (*)()> by_place;
  return by_place;
}

}  // namespace

CommandEntry::CommandEntry(int place, Command (*describe)()) { entries().emplace(place, describe); }

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (const auto& [place, describe] : entries()) commands.push_back(describe());
  return commands;
}

}  // namespace kj
