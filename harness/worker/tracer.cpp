#include "worker/tracer.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "worker/detours.hpp"
#include "worker/imports.hpp"
#include "worker/launches.hpp"

namespace kj {
namespace {

// These keep a trace within what the judge reads.
constexpr std::size_t most_name_bytes = 160;
constexpr std::int64_t most_names_of_a_library = 200;

struct Launches {
  const Launcher* launcher;
  void* kernel;
  std::int64_t count = 0;
};

struct Recording {
  std::mutex mutex;
  TracedCall call;
  std::vector<Launches> launches;  // Whose kernels have yet to be named.

  void add(std::string_view library, std::string_view name, std::int64_t count) {
    name = name.substr(0, most_name_bytes);
    const std::lock_guard lock(mutex);
    const auto known = std::ranges::find_if(
        call.used, [&](const Traced& one) { return one.name == name && one.library == library; });
    if (known != call.used.end()) {
      known->count += count;
    } else if (std::ranges::count(call.used, library, &Traced::library) < most_names_of_a_library) {
      call.used.push_back({std::string(library), std::string(name), count});
    }
  }

  void add_launch(const Launcher* launcher, void* kernel) {
    const std::lock_guard lock(mutex);
    const auto known = std::ranges::find(launches, kernel, &Launches::kernel);
    ++(known == launches.end() ? launches.emplace_back(Launches{launcher, kernel}) : *known).count;
  }
};

// Never destroyed, since a solution's static destructors may still call.
auto& recording = *new Recording;

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return text.find(part) != text.npos; });
}

// Null for any other object.
const char* library_name(const LoadedObject& object) {
  const std::string_view file = object.file_name();
  if (!file.starts_with("lib")) return nullptr;
  for (const TracedLibrary& library : traced_libraries) {
    for (const std::string_view stem : library.stems) {
      if (!stem.empty() && file.substr(3).starts_with(stem)) return library.name;
    }
  }
  return nullptr;
}

// What these call and launch is not the solution's doing, or else is seen from Python.
bool is_framework(const LoadedObject& object) {
  const std::string_view file = object.file_name();
  return has_any(object.path, {"/site-packages/", "/dist-packages/"}) ||
         std::ranges::any_of(std::array{"libtorch", "libmagma", "libcudart.", "libcuda.",
                                        "libkjudge_cudart.", "__triton_launcher"},
                             [&](const char* start) { return file.starts_with(start); });
}

// Handles, plans, settings and memory. Case matters: cublasSgetrfBatched computes.
bool is_housekeeping(std::string_view routine) {
  return has_any(routine,
                 {"Create", "Destroy",   "Set",        "Get",      "Init",   "Plan",     "Estimate",
                  "Size",   "ncclGroup", "Comm",       "Mem",      "Logger", "Finalize", "_set_",
                  "_get_",  "_Set_",     "alloc",      "free",     "Free",   "plan",     "wisdom",
                  "_init",  "_cleanup",  "local_size", "alignment"});
}

// One for each function, however many objects import it and however often it is traced.
void* detour_to(void* function, std::string_view symbol, const char* library) {
  static std::map<void*, void*> made;
  void*& detour = made[function];
  if (detour != nullptr) return detour;
  if (library != nullptr) {
    return detour = make_detour(function, [library, name = std::string(symbol)](void*, void*) {
             recording.add(library, name, 1);
           });
  }
  return detour =
             make_detour(function, [launcher = launcher_called(symbol)](void* first, void* second) {
               recording.add_launch(launcher, launcher->has_kernel_second ? second : first);
             });
}

struct Redirection {
  Import import;
  void* function;
  void* detour;
};

std::vector<Redirection> find_redirections(std::string_view solution_path) {
  std::vector<Redirection> found;
  std::vector<LoadedObject> own, libraries;
  for (const LoadedObject& object : loaded_objects()) {
    const bool is_solution = object.path == solution_path;
    if (!is_solution && library_name(object) != nullptr) {
      libraries.push_back(object);
    } else if (is_solution || (!object.path.empty() && !is_framework(object))) {
      own.push_back(object);
    }
  }
  for (const LoadedObject& object : own) {
    for (const Import& import : object.imports()) {
      void* function = *import.slot;
      const auto library = std::ranges::find_if(
          libraries, [&](const LoadedObject& one) { return one.has_code_at(function); });
      const bool is_routine = library != libraries.end();
      // One that points into its own object is not bound yet, and the loader would overwrite it.
      if (is_routine ? is_housekeeping(import.name)
                     : function == nullptr || launcher_called(import.name) == nullptr ||
                           object.has_code_at(function))
        continue;
      if (void* detour =
              detour_to(function, import.name, is_routine ? library_name(*library) : nullptr))
        found.push_back({import, function, detour});
    }
  }
  return found;
}

auto& redirections = *new std::vector<Redirection>;

}  // namespace

Tracer::Tracer(std::string_view solution_path) {
  // Searching a process that has PyTorch takes longer than a small call.
  static std::uint64_t searched_at = 0;
  if (const std::uint64_t changes = loader_changes();
      std::exchange(searched_at, changes) != changes)
    redirections = find_redirections(solution_path);
  for (const Redirection& one : redirections) one.import.bind_to(one.detour);
  take_traced_call();
}

Tracer::~Tracer() {
  for (const Redirection& one : redirections) one.import.bind_to(one.function);
}

TracedCall take_traced_call() {
  std::unique_lock lock(recording.mutex);
  const std::vector<Launches> launches = std::exchange(recording.launches, {});
  lock.unlock();
  for (const auto& [launcher, kernel, count] : launches)
    recording.add("", launcher->name_of(kernel), count);
  lock.lock();
  return std::exchange(recording.call, {});
}

}  // namespace kj

void kj_trace_use(const char* library, const char* name) { kj::recording.add(library, name, 1); }

void kj_trace_answer(const char* name) {
  const std::lock_guard lock(kj::recording.mutex);
  kj::recording.call.answer_from.emplace_back(
      std::string_view(name).substr(0, kj::most_name_bytes));
}
