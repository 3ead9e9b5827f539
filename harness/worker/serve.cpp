// The worker's side of the protocol.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <optional>
#include <ranges>

#include "base/system/process.hpp"
#include "sdk/affinity.hpp"
#include "worker/calls.hpp"
#include "worker/containment.hpp"
#include "worker/extension.hpp"
#include "worker/load_log.hpp"
#include "worker/runner.hpp"
#include "worker/tracer.hpp"

namespace kj {
namespace {

// The pages are faulted in now rather than in a sample.
void open_pages(std::span<std::byte> pages, bool writable) {
  require_system(mprotect(pages.data(), pages.size(), PROT_READ | (writable ? PROT_WRITE : 0)) == 0,
                 "cannot map a tensor");
  if (madvise(pages.data(), pages.size(), writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0)
    return;
  const std::size_t page_bytes = sysconf(_SC_PAGESIZE);
  for (std::size_t at = 0; at < pages.size(); at += page_bytes) asm volatile("" : : "r"(pages[at]));
}

// Only the windows are accessible.
Mapping map_windows(const Descriptor& file, const std::vector<TensorPlace>& places, bool writable) {
  Mapping memory = map_whole(file, PROT_NONE);
  for (const TensorPlace& place : places)
    open_pages({memory.data() + place.window_start, static_cast<std::size_t>(place.window_size)},
               writable);
  return memory;
}

// The whole pages of each window that lie after its first `calls` slots.
std::vector<std::span<std::byte>> later_pages(const Mapping& memory,
                                              const std::vector<TensorPlace>& places, int calls) {
  const std::int64_t page_bytes = sysconf(_SC_PAGESIZE);
  std::vector<std::span<std::byte>> pages;
  for (const TensorPlace& place : places) {
    const std::int64_t end = place.slots[calls - 1] + place.span_bytes;
    pages.emplace_back(memory.data() + (end + page_bytes - 1) / page_bytes * page_bytes,
                       memory.data() + place.window_start + place.window_size);
  }
  return pages;
}

// Memory that a call frees stays with the process, as it does in a program that has run for a
// while. Otherwise each call would be charged for faulting its temporaries in again.
void retain_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

// OpenMP binds the thread that loads it to the first CPU, and threads started then inherit that.
void free_inherited_masks(const Cpus& cpus) {
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir("/proc/self/task"), closedir);
  while (const dirent* entry = threads ? readdir(threads.get()) : nullptr) {
    const pid_t thread = std::atoi(entry->d_name);
    if (thread > 0 && affinity(thread) == Cpus{cpus[0]}) set_affinity(cpus, thread);
  }
}

void* open_library(const Library& library) {
  void* handle =
      dlopen(library.path.c_str(), RTLD_NOW | (library.is_global ? RTLD_GLOBAL : RTLD_LOCAL));
  if (handle == nullptr) throw Refusal{Status::skipped, dlerror()};
  return handle;
}

class Server {
 public:
  explicit Server(const Runner& runner) : runner_(runner) {}

  void answer(const Request& request, const std::vector<Descriptor>& files, Reply& reply) {
    // The judge wakes this thread on the first CPU. It stays there, but threads that it starts
    // must be able to use the others.
    if (!order_.cpus.empty()) set_affinity(order_.cpus);
    if (request.step == Step::load) start(files.at(0));
    for (Extension* extension : extensions_) extension->before(request, reply);
    switch (request.step) {
      case Step::load: load(reply); break;
      case Step::setup: set_up(files, reply); break;
      case Step::prepare: prepare(); break;
      case Step::run: files.empty() ? run(request) : run_traced(request.calls, files); break;
      case Step::release: release(); break;
      default: break;  // An extension's.
    }
    for (Extension* extension : std::views::reverse(extensions_)) extension->after(request, reply);
    for (Extension* extension : extensions_) extension->at_last(request, reply);
  }

  void explain_failure(Reply& reply) {
    for (Extension* extension : extensions_) extension->failed(reply);
  }

 private:
  void start(const Descriptor& file) {
    from_file(file, order_);
    set_affinity(order_.cpus);
    for (const Library& library : order_.libraries) open_library(library);
    for (const std::string& path : order_.extensions) {
      void* entry = dlsym(open_library({path, true}), "kj_extension");
      if (entry == nullptr) throw Refusal{Status::skipped, dlerror()};
      extensions_.push_back(reinterpret_cast<decltype(&kj_extension)>(entry)());
    }
  }

  void seal(Reply& reply) const {
    if (runner_.warm_up != nullptr) {
      const Status status =
          runner_.warm_up(order_.solution.c_str(), reply.message.data(), std::ssize(reply.message));
      if (status != Status::ok) throw Refusal{status, reply.message.data()};
    }
    seal_worker();
  }

  void load(Reply& reply) {
    if (std::getenv(seal_variable) != nullptr) seal(reply);
    const Status status = runner_.load(order_.solution.c_str(), &reply.device, reply.message.data(),
                                       std::ssize(reply.message));
    if (status != Status::ok) throw Refusal{status, reply.message.data()};
    is_on_host_ = reply.device == kDLCPU;
    free_inherited_masks(order_.cpus);
  }

  void set_up(const std::vector<Descriptor>& files, Reply& reply) {
    Setup setup;
    from_file(files.at(0), setup);
    inputs_ = map_windows(files.at(1), setup.inputs, false);
    outputs_ = map_windows(files.at(2), setup.outputs, true);
    returned_ = map_whole(files.at(3), PROT_READ | PROT_WRITE);
    calls_.emplace(std::move(setup), inputs_.data(), outputs_.data());
    reply.input_base = reinterpret_cast<std::uintptr_t>(inputs_.data());
    reply.output_base = reinterpret_cast<std::uintptr_t>(outputs_.data());
    for (Extension* extension : extensions_) {
      extension->see_returned({reinterpret_cast<std::uint64_t*>(returned_.data()),
                               returned_.size() / sizeof(std::uint64_t)});
      extension->adapt(calls_->all(), calls_->setup());
    }
    calls_->alias_in_place();
  }

  void prepare() {
    if (calls_->setup().rules.recompiles && runner_.forget != nullptr) runner_.forget();
    const std::span<kj_call> calls = calls_->all();
    require_ok(runner_.prepare(calls.data(), static_cast<int>(calls.size()),
                               reinterpret_cast<std::uint64_t*>(returned_.data())));
    is_prepared_ = true;
  }

  // The batch after a cut one takes up where that ended, by when the content has changed. So what
  // a solution had worked out ahead is wrong, also on a device, whose pages cannot be closed.
  void run(const Request& request) {
    if (request.calls == 0) return;
    if (!request.is_cut) {
      require_ok(
          runner_.run(std::exchange(cut_at_, 0) % request.calls, request.calls, request.passes));
      return;
    }
    cut_at_ = request.calls;
    std::vector<std::span<std::byte>> inputs, outputs;
    if (is_on_host_) {
      inputs = later_pages(inputs_, calls_->setup().inputs, request.calls);
      outputs = later_pages(outputs_, calls_->setup().outputs, request.calls);
    }
    for (const auto* closed : {&inputs, &outputs}) {
      for (const std::span<std::byte> pages : *closed)
        mprotect(pages.data(), pages.size(), PROT_NONE);
    }
    const Status status = runner_.run(0, request.calls, request.passes);
    for (const std::span<std::byte> pages : inputs) open_pages(pages, false);
    for (const std::span<std::byte> pages : outputs) open_pages(pages, true);
    require_ok(status);
  }

  void run_traced(int calls, const std::vector<Descriptor>& files) {
    const Tracer tracer(order_.solution);
    std::vector<TracedCall> trace;
    for (int slot = 0; slot < calls; ++slot) {
      // The last call is the one counted, as a first may do work that later ones are spared.
      const auto counting = files.size() > 1 && slot == calls - 1
                                ? std::ranges::find_if(extensions_, &Extension::start_counting)
                                : extensions_.end();
      const Status status = runner_.run_traced(slot);
      if (counting != extensions_.end()) write_counts(files[1], (*counting)->stop_counting());
      require_ok(status);
      trace.push_back(take_traced_call());
    }
    write_trace(files[0], trace);
  }

  void release() {
    cut_at_ = 0;
    log_libraries();
    if (std::exchange(is_prepared_, false)) runner_.release();
    inputs_ = {};
    outputs_ = {};
    returned_ = {};
    malloc_trim(0);
  }

  void require_ok(Status status) const {
    if (status != Status::ok) throw Refusal{status, calls_->message()};
  }

  Runner runner_;
  LoadOrder order_;
  std::vector<Extension*> extensions_;
  Mapping inputs_, outputs_, returned_;
  std::optional<Calls> calls_;
  bool is_prepared_ = false;
  bool is_on_host_ = true;
  int cut_at_ = 0;
};

Reply answer(Server& server, const Request& request, const std::vector<Descriptor>& files) {
  Reply reply;
  const auto refuse = [&](Status status, const std::string& message) {
    reply.status = status;
    std::snprintf(reply.message.data(), reply.message.size(), "%s", message.c_str());
    server.explain_failure(reply);
  };
  try {
    server.answer(request, files, reply);
  } catch (const Refusal& refusal) {
    refuse(refusal.status, refusal.message);
  } catch (const std::bad_alloc&) {
    refuse(Status::out_of_memory, "uncaught exception: std::bad_alloc");
  } catch (const std::exception& error) {
    refuse(Status::error, std::string("uncaught exception: ") + error.what());
  }
  return reply;
}

}  // namespace
}  // namespace kj

void kj_serve(const kj::Runner* runner) {
  constexpr int channel = kj::channel_descriptor;
  fcntl(channel, F_SETFD, FD_CLOEXEC);
  kj::contain_worker();
  kj::report_faults(channel);
  kj::retain_freed_memory();
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // So that what was printed before a crash is seen.

  kj::Server server(*runner);
  kj::Request request;
  for (std::vector<kj::Descriptor> files; kj::receive_request(channel, request, files);
       files.clear()) {
    const kj::Reply reply = kj::answer(server, request, files);
    std::fflush(stdout);
    if (send(channel, &reply, sizeof reply, MSG_NOSIGNAL) < 0) break;
  }
  _exit(0);
}
