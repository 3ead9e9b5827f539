// Sockets between the judge and the agents. An address is "@NAME", a Unix socket that has no file,
// or "IP:PORT".
#pragma once

#include <optional>
#include <string>

#include "base/system/descriptor.hpp"
#include "base/system/text.hpp"

namespace kj::ranks {

/// Whole messages over a stream.
class Link {
 public:
  Link() = default;
  explicit Link(Descriptor socket);

  explicit operator bool() const { return static_cast<bool>(socket_); }
  /// For poll().
  [[nodiscard]] int descriptor() const { return socket_.get(); }

  /// False if the other side has gone, or has taken nothing for the silence limit.
  [[nodiscard]] bool send(const std::string& message) const;
  /// Reads what has arrived, without waiting. False if the other side has gone.
  bool pull();
  /// The oldest message that has been pulled whole.
  std::optional<std::string> take();
  /// Of what has been pulled and not taken.
  [[nodiscard]] std::size_t held_bytes() const { return held_.size(); }
  /// Waits for a message; for ever if `timeout_ms` is negative.
  std::optional<std::string> receive(int timeout_ms);
  /// The other side sees the end of the stream.
  void hang_up() const;

 private:
  Descriptor socket_;
  std::string held_;
};

class Listener {
 public:
  /// Only for other hosts does it listen on the network.
  explicit Listener(bool for_other_hosts);

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  [[nodiscard]] const Words& addresses() const { return addresses_; }
  /// An empty link if no one is waiting.
  [[nodiscard]] Link accept() const;

 private:
  Descriptor socket_;
  Words addresses_;
};

/// An empty link if there is no answer.
Link connect_to(const std::string& address);

struct Interface {
  std::string name;
  std::string address;
};

/// The one through which `link` runs; loopback for a Unix socket.
Interface interface_of(const Link& link);

/// A TCP port that is free now.
int free_port();

}  // namespace kj::ranks
