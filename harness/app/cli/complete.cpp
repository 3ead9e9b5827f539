// `complete`, which scripts/completion.bash calls. It loads no problem, so Tab runs nobody's code.
#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/problem_options.hpp"
#include "base/system/paths.hpp"
#include "catalog/problems/problems.hpp"

namespace kj {
namespace {

constexpr const char* any_file = "/";

const Option* option_with_value(const Command& command, const std::string& word) {
  const auto found = std::ranges::find_if(command.options, [&](const Option& option) {
    const Words names = split(option.name, ',');
    return !option.value.empty() &&
           (word == "--" + names[0] || (names.size() > 1 && word == "-" + names[1]));
  });
  return found == command.options.end() ? nullptr : &*found;
}

Words solution_candidates(const Words& typed) {
  Words names;
  for (const std::string& problem : problem_names()) {
    if (!contains(typed, problem)) continue;
    for (const char* kind : {".so", ".py", ".cuda"}) {
      for (const fs::path& file : files_in(library_folder() / "solutions" / problem, kind))
        if (!contains(names, file.stem().string())) names.push_back(file.stem());
    }
  }
  names.emplace_back(any_file);
  return names;
}

// The help names a value in capitals, or lists its choices: "cpu|cuda[:N]".
Words value_candidates(const Option& option, const Words& typed) {
  if (option.long_name() == "solution") return solution_candidates(typed);
  Words values;
  for (const std::string& form : split(option.value, '|')) {
    const std::string word = form.substr(0, form.find('['));
    if (word == lower_case(word)) values.push_back(word);
    if (contains({"FILE", "PATH", "DIR", "FOLDER"}, word)) values.emplace_back(any_file);
  }
  return values;
}

Words argument_candidates(const Command& command, const Words& typed, const std::string& begun) {
  if (const Option* option = option_with_value(command, typed.back()))
    return value_candidates(*option, typed);
  if (begun.starts_with('-')) {
    Words names{"--help"};
    for (const Option& option : command.options) names.push_back("--" + option.long_name());
    return names;
  }
  if (command.operands.empty()) return {};
  if (command.operands.starts_with("[PROBLEM...]")) return problem_names();
  if (command.operands.find("PROBLEM") == std::string::npos) return {any_file};
  const bool has_problem = std::ranges::any_of(
      typed, [](const std::string& word) { return contains(problem_names(), word); });
  return has_problem ? solution_candidates(typed) : problem_names();
}

Words candidates(const Words& typed, const std::string& begun) {
  const bool wants_command = typed.size() < 2 || (typed.size() == 2 && typed[1] == "help");
  Words names{"help", "--help", "--version"};
  for (const Command& command : all_commands()) {
    if (!wants_command && command.name == typed[1])
      return argument_candidates(command, typed, begun);
    names.push_back(command.name);
  }
  return wants_command ? names : Words{};
}

ExitStatus complete_line(const Arguments& arguments) {
  std::string line = arguments.text("line").value_or("");
  std::ranges::replace(line, '=', ' ');  // Bash completes what follows "--suite=" alone.
  Words typed = split(line, ' ');
  const std::string begun = typed.empty() ? "" : typed.back();
  if (!typed.empty()) typed.pop_back();
  std::erase(typed, "");

  try {
    open_catalog(arguments);
  } catch (const UsageError&) {
    use_project({});  // The command itself will say what is wrong.
  }
  const Words words = candidates(typed, begun);
  for (const std::string& word : words) {
    // A project's folder may have any name, and bash puts these on the command line as they are.
    if (word != any_file && word.starts_with(begun) && shell_word(word) == word) print(word + "\n");
  }
  if (contains(words, any_file)) print(std::string(any_file) + "\n");
  return exit_ok;
}

Command complete_command() {
  return {"complete",
          "",
          "List what may come next on a command line, for the shell's completion",
          "complete --line \"kjudge run arg\"",
          {{"line", "TEXT", "the command line up to the cursor"}},
          complete_line};
}

const CommandEntry complete_entry(130, complete_command);

}  // namespace
}  // namespace kj
