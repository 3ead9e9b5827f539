#include "engine/backends/ranks/link.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <memory>

#include "base/system/hash.hpp"
#include "base/system/interrupt.hpp"
#include "engine/backends/ranks/messages.hpp"

namespace kj::ranks {
namespace {

using Length = std::uint64_t;

template <class T>
void set_option(const Descriptor& socket, int level, int name, T value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

template <class Address>
sockaddr* generic(Address& address) {
  return reinterpret_cast<sockaddr*>(&address);
}

Descriptor new_socket(int family, int flags = 0) {
  Descriptor made(socket(family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  require_system(static_cast<bool>(made), "cannot make a socket");
  return made;
}

sockaddr_un unix_address(const std::string& text) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  text.copy(address.sun_path + 1, sizeof address.sun_path - 1, 1);
  return address;
}

std::string text_of(in_addr address) {
  std::array<char, INET_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET, &address, text.data(), text.size());
}

int bind_to_any_port(const Descriptor& socket) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  socklen_t size = sizeof address;
  require_system(bind(socket.get(), generic(address), size) == 0 &&
                     getsockname(socket.get(), generic(address), &size) == 0,
                 "cannot get a TCP port");
  return ntohs(address.sin_port);
}

// Those that are up, loopback aside.
std::vector<Interface> interfaces() {
  ifaddrs* first = nullptr;
  require_system(getifaddrs(&first) == 0, "cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<Interface> found;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET ||
        (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
      continue;
    found.push_back(
        {entry->ifa_name, text_of(reinterpret_cast<sockaddr_in*>(entry->ifa_addr)->sin_addr)});
  }
  return found;
}

}  // namespace

Link::Link(Descriptor socket) : socket_(std::move(socket)) {
  set_option(socket_, SOL_SOCKET, SO_SNDTIMEO, timeval{silence_limit_s, 0});
  // With these the kernel notices a host that has gone, even while no one speaks.
  set_option(socket_, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket_, IPPROTO_TCP, TCP_KEEPIDLE, silence_limit_s / 2);
  set_option(socket_, IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set_option(socket_, IPPROTO_TCP, TCP_USER_TIMEOUT, 1000 * silence_limit_s);
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
}

bool Link::send(const std::string& message) const {
  const Length length = message.size();
  const std::string frame =
      std::string(reinterpret_cast<const char*>(&length), sizeof length) + message;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(sent);
  }
  return true;
}

bool Link::pull() {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0) held_.append(buffer.data(), count);
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

std::optional<std::string> Link::take() {
  Length length = 0;
  if (held_.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, held_.data(), sizeof length);
  if (held_.size() - sizeof length < length) return std::nullopt;
  std::string message = held_.substr(sizeof length, length);
  held_.erase(0, sizeof length + length);
  return message;
}

std::optional<std::string> Link::receive(int timeout_ms) {
  while (true) {
    if (std::optional<std::string> message = take()) return message;
    throw_if_interrupted();
    pollfd source{socket_.get(), POLLIN, 0};
    if (poll(&source, 1, timeout_ms) == 0 || !pull()) return std::nullopt;
  }
}

void Link::hang_up() const { shutdown(socket_.get(), SHUT_WR); }

Listener::Listener(bool for_other_hosts)
    : socket_(new_socket(for_other_hosts ? AF_INET : AF_UNIX, SOCK_NONBLOCK)) {
  if (for_other_hosts) {
    const int port = bind_to_any_port(socket_);
    for (const Interface& interface : interfaces())
      addresses_.push_back(fmt::format("{}:{}", interface.address, port));
    if (addresses_.empty()) addresses_.push_back(fmt::format("127.0.0.1:{}", port));
  } else {
    addresses_.push_back("@kjudge-" + random_token());
    sockaddr_un address = unix_address(addresses_[0]);
    require_system(bind(socket_.get(), generic(address), sizeof address) == 0,
                   "cannot name a socket");
  }
  require_system(listen(socket_.get(), limits::ranks) == 0, "cannot listen for the ranks");
}

Link Listener::accept() const {
  Descriptor accepted(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  return accepted ? Link(std::move(accepted)) : Link();
}

Link connect_to(const std::string& address) {
  const bool is_unix = address.starts_with('@');
  Link link(new_socket(is_unix ? AF_UNIX : AF_INET));  // The limit on sending binds connect too.
  if (is_unix) {
    sockaddr_un target = unix_address(address);
    return connect(link.descriptor(), generic(target), sizeof target) == 0 ? std::move(link)
                                                                           : Link();
  }
  const Words parts = split(address, ':');
  sockaddr_in target{};
  target.sin_family = AF_INET;
  target.sin_port = htons(static_cast<std::uint16_t>(std::atoi(parts.back().c_str())));
  if (inet_pton(AF_INET, parts[0].c_str(), &target.sin_addr) != 1) return {};
  return connect(link.descriptor(), generic(target), sizeof target) == 0 ? std::move(link) : Link();
}

Interface interface_of(const Link& link) {
  sockaddr_in own{};
  socklen_t size = sizeof own;
  if (getsockname(link.descriptor(), generic(own), &size) == 0 && own.sin_family == AF_INET) {
    for (const Interface& interface : interfaces()) {
      if (interface.address == text_of(own.sin_addr)) return interface;
    }
  }
  return {"lo", "127.0.0.1"};
}

int free_port() { return bind_to_any_port(new_socket(AF_INET)); }

}  // namespace kj::ranks
