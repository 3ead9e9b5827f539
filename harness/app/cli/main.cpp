// kjudge: finds the command, and turns errors into messages and exit statuses.
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "app/cli/command.hpp"
#include "app/cli/problem_options.hpp"
#include "app/judging/provenance.hpp"
#include "base/system/interrupt.hpp"
#include "model/types/failure.hpp"

namespace kj {
namespace {

std::string overview() {
  std::string text =
      "kjudge tells whether a compute kernel is right, how fast it is, and whether that "
      "changed.\n\nUsage: kjudge "
      "COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : all_commands())
    text += fmt::format("  {:<10} {}\n", command.name, command.summary);
  return text +
         "\n`kjudge COMMAND --help` lists a command's options.\n"
         "Exit status: 0 passed; 1 a solution failed or got slower; 2 bad usage or input;\n"
         "3 inconclusive: something could not be run or timed, or the machine failed.\n"
         "\nExample:\n  kjudge new argmin --output mine.cpp\n  kjudge run argmin --solution "
         "mine.cpp\n";
}

ExitStatus execute(Command command, Words words) {
  command.options.push_back({"help,h", "", "show this help"});
  if (contains(words, "--help") || contains(words, "-h")) {
    print(fmt::format("{}.\n\nUsage: kjudge {} {}{}[OPTIONS]\n\n{}\nExample:\n  kjudge {}\n",
                      command.summary, command.name, command.operands,
                      command.operands.empty() ? "" : " ", describe_options(command.options),
                      command.example));
    return exit_ok;
  }
  if (!command.foreign_prefix.empty()) {
    const auto foreign = std::ranges::stable_partition(
        words, [&](const std::string& word) { return !word.starts_with(command.foreign_prefix); });
    words.insert(foreign.begin(), "--");
  }
  Arguments arguments(words, command.options);
  if (std::ranges::count(command.options, problems_option().name, &Option::name) > 0) {
    name_problems_at_paths(arguments, command.operands);
    open_catalog(arguments);
  }
  return command.execute(arguments);
}

ExitStatus run_command_line(Words words) {
  if (words.empty()) {
    print(overview(), stderr);
    return exit_bad_input;
  }
  if (words[0] == "help" && words.size() > 1) words = {words[1], "--help"};
  if (contains({"--help", "-h", "help"}, words[0])) {
    print(overview());
    return exit_ok;
  }
  if (words[0] == "--version") {
    print(fmt::format("kjudge {} ({})\n", describe_build().version, describe_build().commit));
    return exit_ok;
  }
  Words names;
  for (const Command& command : all_commands()) {
    if (command.name == words[0]) return execute(command, {words.begin() + 1, words.end()});
    names.push_back(command.name);
  }
  throw UsageError(unknown_name("command", words[0], names));
}

int complain(const std::exception& error, ExitStatus status) {
  std::fprintf(stderr, "kjudge: %s\n", printable(error.what()).c_str());
  return status;
}

}  // namespace
}  // namespace kj

int main(int count, char** values) {
  // If a standard stream is closed, the next file opened would take its place.
  for (int stream = 0; stream <= 2; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A write past a limit then fails, and can be reported.
  int status = kj::exit_ok;
  try {
    status = kj::run_command_line({values + 1, values + count});
  } catch (const kj::UsageError& error) {
    status = kj::complain(error, kj::exit_bad_input);
  } catch (const std::exception& error) {
    status = kj::complain(error, kj::exit_inconclusive);
  } catch (const kj::Failure& failure) {
    status = kj::complain(std::runtime_error(failure.cause), kj::exit_inconclusive);
  }
  kj::deliver_interrupt();
  return status;
}
