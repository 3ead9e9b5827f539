// A child process in a group of its own, which ends with this object or with the judge.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/system/descriptor.hpp"
#include "base/system/text.hpp"

namespace kj {

/// The descriptors on which a child finds Launch::channel and Launch::memory.
inline constexpr int channel_descriptor = 3;
inline constexpr int memory_descriptor = 4;

/// Of the judge's environment, beside what --env names.
enum class Inherits : std::uint8_t { nothing, no_credentials, everything };

struct Launch {
  Words arguments;                                   ///< The first is the program's path.
  std::map<std::string, std::string> environment{};  ///< Set on top of the judge's own.
  int channel = -1;
  int memory = -1;       ///< Only beside a channel.
  std::string folder{};  ///< Where it starts, if not where the judge is.
  Inherits inherits = Inherits::no_credentials;
};

/// The whole of it, as NAME=VALUE.
Words environment_for(const Launch& launch);

struct Ending {
  int status = 0;
  int signal = 0;

  [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0; }
  /// "exited with status 3", "was killed by SIGSEGV (Segmentation fault)"
  [[nodiscard]] std::string text() const;
};

class Process {
 public:
  /// Another way to get the child, which must lead a session and print to the given descriptor. It
  /// returns 0 to have the child started in the usual way after all.
  using Shortcut = std::function<pid_t(int output)>;

  /// Standard input is empty; standard output and error share the pipe `output()`.
  explicit Process(const Launch& launch, const Shortcut& shortcut = nullptr);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  /// For poll(). Negative once every writer has closed it.
  [[nodiscard]] int output() const { return output_.get(); }
  /// Some of what has been written and not yet read. Never blocks.
  std::string read_output();

  void signal_group(int number) const;
  /// How the leader ended, if it has.
  [[nodiscard]] std::optional<Ending> ending() const;

 private:
  pid_t id_ = 0;
  Descriptor output_;
};

struct Finished {
  std::optional<Ending> ending;  ///< Nothing if it ran out of time.
  std::string output;

  [[nodiscard]] bool succeeded() const { return ending && ending->succeeded(); }
};

/// Runs a command to its end, keeping the first `output_limit` bytes that it prints.
Finished run_to_end(const Launch& launch, double timeout_s, std::size_t output_limit = 1 << 20);

}  // namespace kj
