#include "emulator/runtime/places.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <link.h>

#include <string_view>

#include "emulator/runtime/runners.hpp"

#include KJ_BACKTRACE_HEADER

namespace kj::emulator {
namespace {

bool is_plumbing(std::string_view file) {
  for (const char* part :
       {"/prelude/", "emulator/runtime/", "emulator/hooks/", "emulator/libraries/", "emulator/ptx/",
        "emulator/torch/", "/usr/include/", "/libsanitizer/", "/sysdeps/", "/include/cuda_",
        "/cuda-toolkit/", "/include/ATen/", "/include/c10/", "/include/torch/"}) {
    if (file.find(part) != std::string_view::npos) return true;
  }
  return false;
}

// An interpreter may have debug information, and its lines are no solution's.
bool is_in_python(std::uintptr_t pc) {
  Dl_info object{};
  if (dladdr(reinterpret_cast<const void*>(pc), &object) == 0) return false;
  std::string_view name = object.dli_fname;
  name.remove_prefix(name.rfind('/') + 1);
  return name.starts_with("python") || name.starts_with("libpython") ||
         name.starts_with("libffi") || name.starts_with("_ctypes.");
}

unsigned long long libraries_loaded() {
  unsigned long long count = 0;
  const auto read = [](dl_phdr_info* library, std::size_t, void* result) {
    *static_cast<unsigned long long*>(result) = library->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &count);
  return count;
}

struct Search {
  int frames_to_skip = 0;
  Place found;
};

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

int visit_frame(void* data, std::uintptr_t pc, const char* file, int line,
                const char* /*function*/) {
  Search& search = *static_cast<Search*>(data);
  if (file == nullptr || is_plumbing(file) || is_in_python(pc) || search.frames_to_skip-- > 0)
    return 0;
  search.found = {file, line};
  return 1;
}

// libbacktrace reads the libraries once, and can't free a state: renew it only for new ones.
backtrace_state* debug_information() {
  wait_for_earlier_blocks();
  static backtrace_state* state = nullptr;
  static unsigned long long libraries_read = 0;
  if (const unsigned long long loaded = libraries_loaded(); loaded != libraries_read) {
    state = backtrace_create_state(nullptr, 0, ignore_error, nullptr);
    libraries_read = loaded;
  }
  return state;
}

bool visit_call(const void* return_address, Search& search) {
  backtrace_state* state = debug_information();
  const auto call = reinterpret_cast<std::uintptr_t>(return_address) - 1;
  return state != nullptr && return_address != nullptr &&
         backtrace_pcinfo(state, call, visit_frame, ignore_error, &search) != 0;
}

}  // namespace

Origin Origin::here(bool is_launch) {
  Origin origin{{}, is_launch};
  backtrace(origin.calls.data(), origin.calls.size());
  return origin;
}

Place calling_line(bool is_launch) {
  Search search{static_cast<int>(is_launch), {}};
  backtrace_state* state = debug_information();
  if (state != nullptr) backtrace_full(state, 0, visit_frame, ignore_error, &search);
  return search.found;
}

Place place_of(const Origin& origin) {
  Search search{static_cast<int>(origin.is_launch), {}};
  for (const void* call : origin.calls) {
    if (visit_call(call, search)) break;
  }
  return search.found;
}

Place place_of(const void* return_address) {
  Search search;
  visit_call(return_address, search);
  return search.found;
}

std::string at_text(const Place& place) {
  return place.line == 0 ? "" : fmt::format(" at {}:{}", place.file, place.line);
}

}  // namespace kj::emulator
