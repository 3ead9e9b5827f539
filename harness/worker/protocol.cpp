#include "worker/protocol.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <cstring>

#include "base/system/wire.hpp"

namespace kj {
namespace {

constexpr std::size_t most_files = 4;
constexpr std::int64_t most_counts_bytes = 4 << 20;  // Some 20,000 lines.

template <class Message>
void read_message(const Descriptor& file, Message& message) {
  const Mapping memory = map_whole(file, PROT_READ);
  message = wire::decode<Message>({reinterpret_cast<const char*>(memory.data()), memory.size()});
}

struct Envelope {
  explicit Envelope(Request& request) : body{&request, sizeof request} {
    header.msg_iov = &body;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  iovec body;
  msghdr header{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(most_files * sizeof(int))> control{};
};

}  // namespace

Descriptor file_holding(const std::string& bytes) {
  Descriptor file(memfd_create("kjudge-message", MFD_CLOEXEC));
  require_system(file && write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes),
                 "cannot write to shared memory");
  return file;
}

Descriptor to_file(const LoadOrder& order) { return file_holding(wire::encode(order)); }
Descriptor to_file(const Setup& setup) { return file_holding(wire::encode(setup)); }
void from_file(const Descriptor& file, LoadOrder& order) { read_message(file, order); }
void from_file(const Descriptor& file, Setup& setup) { read_message(file, setup); }

void write_counts(const Descriptor& file, const std::vector<LineCounts>& lines) {
  const std::string bytes = wire::encode(lines);
  require_system(pwrite(file.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes),
                 "cannot write to shared memory");
}

std::optional<std::vector<LineCounts>> read_counts(const Descriptor& file) {
  const std::int64_t size = lseek(file.get(), 0, SEEK_END);
  if (size == 0) return std::nullopt;
  if (size < 0 || size > most_counts_bytes) throw wire::Malformed();
  std::string bytes(size, '\0');
  if (pread(file.get(), bytes.data(), size, 0) != size) throw wire::Malformed();
  // Before room is made for as many lines as it claims.
  if (wire::Reader(bytes).next<std::size_t>() > bytes.size() / sizeof(Counts))
    throw wire::Malformed();
  auto lines = wire::decode<std::vector<LineCounts>>(bytes);
  for (const LineCounts& one : lines) {
    for (const Counter& counter : all_counters) {
      const std::int64_t count = one.counts.*counter.member;
      if (one.line < 0 || count < 0 || count > most_count) throw wire::Malformed();
    }
  }
  return lines;
}

bool send_request(int channel, Request request, std::span<const int> files) {
  Envelope envelope(request);
  if (cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header); rights != nullptr && !files.empty()) {
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(files.size_bytes());
    std::memcpy(CMSG_DATA(rights), files.data(), files.size_bytes());
  }
  envelope.header.msg_controllen = files.empty() ? 0 : CMSG_SPACE(files.size_bytes());
  return sendmsg(channel, &envelope.header, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof request;
}

bool receive_request(int channel, Request& request, std::vector<Descriptor>& files) {
  Envelope envelope(request);
  ssize_t size = 0;
  do {
    size = recvmsg(channel, &envelope.header, MSG_CMSG_CLOEXEC);
  } while (size < 0 && errno == EINTR);
  if (size != sizeof request) return false;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
    std::array<int, most_files> numbers{};
    const std::size_t bytes = rights->cmsg_len - CMSG_LEN(0);
    std::memcpy(numbers.data(), CMSG_DATA(rights), bytes);
    for (std::size_t i = 0; i < bytes / sizeof(int); ++i) files.emplace_back(numbers[i]);
  }
  return true;
}

Mapping map_whole(const Descriptor& file, int protection) {
  struct stat status{};
  require_system(fstat(file.get(), &status) == 0, "cannot size shared memory");
  return {file.get(), static_cast<std::size_t>(status.st_size), protection};
}

}  // namespace kj
