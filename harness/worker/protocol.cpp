#include "worker/protocol.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <cstring>

namespace kj {
namespace {

constexpr std::size_t most_files = 4;

// Both ends are the same build on the same machine, so numbers travel as their bytes. One list of
// fields for each type serves both directions.
template <bool reading>
struct Archive {
  std::byte* at = nullptr;
  std::vector<std::byte> written{};

  template <class... T>
  void fields(T&... values) {
    (field(values), ...);
  }

  template <class T>
    requires std::is_scalar_v<T>
  void field(T& value) {
    if constexpr (reading) {
      std::memcpy(&value, std::exchange(at, at + sizeof value), sizeof value);
    } else {
      written.resize(written.size() + sizeof value);
      std::memcpy(&written[written.size() - sizeof value], &value, sizeof value);
    }
  }

  template <class List>
    requires requires(List list) { list.resize(0); }
  void field(List& list) {
    std::size_t size = list.size();
    field(size);
    list.resize(size);
    for (auto& item : list) field(item);
  }

  void field(std::pair<std::string, AttrValue>& attr) {
    std::size_t kind = attr.second.index();
    fields(attr.first, kind);
    if (reading)
      attr.second =
          std::array<AttrValue, 5>{false, std::int64_t{}, Shape{}, 0.0, std::string{}}.at(kind);
    std::visit([this](auto& value) { this->field(value); }, attr.second);
  }

  void field(Attrs& attrs) {
    std::vector<std::pair<std::string, AttrValue>> list(attrs.begin(), attrs.end());
    field(list);
    attrs.insert(list.begin(), list.end());
  }

  void field(TensorPlace& x) {
    fields(x.spec.dtype, x.spec.shape, x.spec.strides, x.spec.offset, x.span_bytes, x.window_start,
           x.window_size, x.slots);
  }
  void field(Setup& x) { fields(x.threads, x.slots, x.attrs, x.inputs, x.outputs); }
  void field(Library& x) { fields(x.path, x.is_global); }
  void field(LoadOrder& x) { fields(x.solution, x.cpus, x.libraries, x.extensions); }
};

template <class Message>
Descriptor write_message(Message message) {
  Archive<false> archive;
  archive.field(message);
  Descriptor file(memfd_create("kjudge-message", MFD_CLOEXEC));
  require_system(file && write(file.get(), archive.written.data(), archive.written.size()) ==
                             std::ssize(archive.written),
                 "cannot write to shared memory");
  return file;
}

template <class Message>
void read_message(const Descriptor& file, Message& message) {
  const Mapping memory = map_whole(file, PROT_READ);
  Archive<true>{memory.data()}.field(message);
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

Descriptor to_file(const LoadOrder& order) { return write_message(order); }
Descriptor to_file(const Setup& setup) { return write_message(setup); }
void from_file(const Descriptor& file, LoadOrder& order) { read_message(file, order); }
void from_file(const Descriptor& file, Setup& setup) { read_message(file, setup); }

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
