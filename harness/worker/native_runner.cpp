#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "sdk/affinity.hpp"
#include "worker/runner.hpp"

namespace kj {
namespace {

// A call with tensors of its own, from which no other call can be reached.
struct LoneCall {
  kj_call call{};
  std::vector<DLTensor> tensors;

  /// Without the data.
  void copy(const kj_call& model) {
    call = model;
    tensors.assign(model.inputs, model.inputs + model.input_count);
    tensors.insert(tensors.end(), model.outputs, model.outputs + model.output_count);
    for (DLTensor& tensor : tensors) tensor.data = nullptr;
    call.inputs = tensors.data();
    call.outputs = call.inputs + call.input_count;
  }
  void take_data(const kj_call& slot) {
    for (int i = 0; i < slot.input_count; ++i) tensors[i].data = slot.inputs[i].data;
    for (int i = 0; i < slot.output_count; ++i)
      tensors[slot.input_count + i].data = slot.outputs[i].data;
  }
};

struct Loaded {
  decltype(&kj_prepare) prepare = nullptr;
  decltype(&kj_run) run = nullptr;
  decltype(&kj_release) release = nullptr;
  std::span<kj_call> calls;
  LoneCall bare;   // What kj_prepare and kj_release see.
  LoneCall shown;  // What kj_run sees.
} loaded;

template <class Function>
void find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
}

Status load(const char* path, std::int32_t* device, char* message, std::int64_t message_size) {
  const auto refuse = [&](const char* why) {
    std::snprintf(message, message_size, "%s", why);
    return Status::not_a_solution;
  };
  // As it loads, OpenMP binds this thread to one CPU. A solution that counts CPUs in a constructor
  // must see them all.
  const Cpus cpus = affinity();
  dlopen("libgomp.so.1", RTLD_NOW | RTLD_NODELETE);
  set_affinity(cpus);
  // Unloading a library that has used OpenMP crashes.
  void* library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
  if (library == nullptr) return refuse(dlerror());
  find(library, "kj_run", loaded.run);
  if (loaded.run == nullptr) {
    return refuse(
        "it does not export kj_run (include <kjudge/solution.h> and define int kj_run(const "
        "kj_call*))");
  }
  find(library, "kj_prepare", loaded.prepare);
  find(library, "kj_release", loaded.release);
  decltype(&kj_device) device_of = nullptr;
  find(library, "kj_device", device_of);
  if (device_of != nullptr) *device = device_of();
  return Status::ok;
}

Status to_status(int code, const char* function, const kj_call& call) {
  if (code == KJ_OK || code == KJ_UNSUPPORTED) return static_cast<Status>(code);
  const std::string said(call.message, strnlen(call.message, call.message_size));
  const std::string name = code == KJ_ERROR ? "KJ_ERROR" : std::to_string(code);
  std::snprintf(call.message, call.message_size, "%s returned %s%s%s", function, name.c_str(),
                said.empty() ? "" : ": ", said.c_str());
  return said == "std::bad_alloc" ? Status::out_of_memory : Status::error;
}

Status prepare(kj_call* calls, std::int32_t count, std::uint64_t* /*returned*/) {
  loaded.calls = {calls, static_cast<std::size_t>(count)};
  loaded.bare.copy(calls[0]);
  loaded.shown.copy(calls[0]);
  for (int i = 0; i < calls[0].input_count; ++i) {
    if (calls[0].is_weight[i] != 0) loaded.bare.tensors[i].data = calls[0].inputs[i].data;
  }
  const int code = loaded.prepare == nullptr ? KJ_OK : loaded.prepare(&loaded.bare.call);
  loaded.shown.call.state = loaded.bare.call.state;
  return to_status(code, "kj_prepare", calls[0]);
}

Status run_slot(std::int32_t slot) {
  const kj_call& call = loaded.shown.call;
  loaded.shown.take_data(loaded.calls[slot]);
  call.message[0] = '\0';
  const int code = loaded.run(&call);
  return code == KJ_OK ? Status::ok : to_status(code, "kj_run", call);
}

Status run(std::int32_t first, std::int32_t count, std::int32_t passes) {
  for (int left = count * passes, slot = first; left > 0;
       --left, slot = slot + 1 < count ? slot + 1 : 0) {
    if (const Status status = run_slot(slot); status != Status::ok) return status;
  }
  return Status::ok;
}

void release() {
  if (loaded.release != nullptr) loaded.release(&loaded.bare.call);
}

}  // namespace

Runner native_runner() {
  return {.load = load, .prepare = prepare, .run = run, .release = release, .run_traced = run_slot};
}

}  // namespace kj
