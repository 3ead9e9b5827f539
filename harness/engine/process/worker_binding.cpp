#include "engine/process/worker_binding.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "base/system/process_group.hpp"
#include "base/system/wire.hpp"
#include "kjudge/generate.hpp"
#include "kjudge/solution.hpp"
#include "worker/trace_file.hpp"

namespace kj {
namespace {

// Mapping and unmapping gigabytes is the harness's own work, which --timeout is not meant for.
constexpr double least_setup_timeout_s = 60;

std::vector<TensorPlace> places_in(const Buffers& buffers) {
  std::vector<TensorPlace> places(buffers.specs().size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Buffers::Window& window = buffers.windows()[i];
    places[i] = {buffers.specs()[i], buffers.specs()[i].span_bytes(), window.start, window.size,
                 window.slots};
  }
  return places;
}

Descriptor file_for_worker(const char* name) {
  Descriptor file(memfd_create(name, MFD_CLOEXEC));
  require_system(static_cast<bool>(file), "cannot make shared memory");
  return file;
}

// What was built elsewhere may have the CUDA runtime inside it, and so import no launcher.
bool sees_launches_of(const Solution& solution) {
  const bool is_prebuilt = solution.language == Language::shared_object && !is_built_in(solution);
  return solution.device == Device::cuda_emulated ||
         (solution.device == Device::cuda && !is_prebuilt);
}

void reset_peak_memory(pid_t process) {
  const Descriptor file(
      open(fmt::format("/proc/{}/clear_refs", process).c_str(), O_WRONLY | O_CLOEXEC));
  [[maybe_unused]] const ssize_t written = write(file.get(), "5", 1);
}

}  // namespace

Setup describe_setup(const Attrs& attrs, const Buffers& inputs, const Buffers& outputs, int slots,
                     int threads, CallRules rules) {
  return {threads, slots, attrs, places_in(inputs), places_in(outputs), std::move(rules)};
}

void refresh_in_place(std::span<const int> in_place, Tensors inputs, Tensors outputs) {
  for (std::size_t i = 0; i < in_place.size(); ++i) {
    if (in_place[i] >= 0)
      std::copy_n(inputs[in_place[i]].bytes(), outputs[i].count() * element_bytes(outputs[i].dtype),
                  outputs[i].bytes());
  }
}

WorkerBinding::WorkerBinding(std::shared_ptr<Worker> worker, const Plan& plan, Settings settings)
    : worker_(std::move(worker)),
      settings_(std::move(settings)),
      inputs_(plan.inputs),
      outputs_(TensorRole::output, plan.outputs, plan.slots, plan.alignment),
      may_return_outputs_(plan.solution.language == Language::python),
      may_compile_(plan.is_new_case && plan.solution.language == Language::python),
      sees_launches_(sees_launches_of(plan.solution)),
      in_place_(plan.rules.in_place) {
  const Descriptor setup = to_file(
      describe_setup(plan.attrs, inputs_, outputs_, plan.slots, settings_.threads, plan.rules));
  const Descriptor returned =
      make_shared_file("kjudge-returned", 8 * (plan.slots * std::ssize(plan.outputs) + 1));
  returned_ = map_whole(returned, PROT_READ | PROT_WRITE);
  worker_->set_shared_bytes(inputs_.size() + outputs_.size());
  const Reply reply = ask({Step::setup}, std::array{setup.get(), inputs_.descriptor(),
                                                    outputs_.descriptor(), returned.get()})
                          .reply;
  input_base_ = reply.input_base;
  output_base_ = reply.output_base;
  reset_peak_memory(worker_->id());
  resident_before_bytes_ = memory_of(worker_->id()).resident_bytes;
}

void WorkerBinding::prepare() { usage_.prepare_s = ask({Step::prepare}).seconds; }

void WorkerBinding::get_ready(Batch batch, Noise poison) {
  const int calls = batch.calls;
  std::memset(returned_.data(), 0, returned_.size());
  outputs_.poison(calls, poison);
  for (int slot = 0; slot < calls; ++slot)
    refresh_in_place(in_place_, inputs_.tensors(slot), outputs_.tensors(slot));
  if (!seals_hold()) inputs_fingerprint_ = inputs_.fingerprint(calls);
  place_tensors(batch);
}

void WorkerBinding::collect(int calls) {
  may_compile_ = false;
  fetch_outputs(calls);
  if (!seals_hold() && inputs_.fingerprint(calls) != inputs_fingerprint_)
    throw Failure{Verdict::violation, "it wrote to a read-only input", worker_->output()};
  if (const auto where = outputs_.damaged_canary(calls)) {
    throw Failure{Verdict::violation, "it wrote out of bounds, " + *where, worker_->output()};
  }
  usage_.extra_memory_bytes =
      std::max(usage_.extra_memory_bytes,
               memory_of(worker_->id()).peak_resident_bytes - resident_before_bytes_);
}

void WorkerBinding::release() {
  if (worker_->is_alive()) ask({Step::release});
}

TimeLimit WorkerBinding::timeout_for(Request request) const {
  // A batch is sized to take milliseconds, so it gets the time of one call, and a margin.
  const int calls = request.calls * request.passes;
  const double timeout_s =
      calls <= 2 ? settings_.timeout_s * std::max(calls, 1) : settings_.timeout_s + 1e-3 * calls;
  if (request.step == Step::setup || request.step == Step::send || request.step == Step::fetch)
    return {std::max(timeout_s, least_setup_timeout_s)};
  const bool runs_solution = request.step == Step::prepare || calls > 0;
  return {timeout_s, may_compile_ && runs_solution ? settings_.compile_timeout_s : 0};
}

Worker::Answer WorkerBinding::ask(Request request, std::span<const int> files,
                                  const OutputSnapshot& outputs) {
  try {
    return worker_->ask(request, timeout_for(request), files, outputs);
  } catch (const MemoryFault& fault) {
    throw explain(fault, request);
  }
}

Worker::Answer WorkerBinding::ask_to_run(Request request, Batch batch,
                                         const OutputSnapshot& outputs,
                                         std::span<const int> more_files) {
  if (!batch.is_traced) return ask(request, {}, outputs);
  const Descriptor file = file_for_worker("kjudge-trace");
  std::vector<int> files{file.get()};
  std::ranges::copy(more_files, std::back_inserter(files));
  const Worker::Answer answer = ask(request, files, outputs);
  try {
    for (const TracedCall& call : read_trace(file)) {
      CallTrace one{.answer_from = call.answer_from, .sees_launches = sees_launches_};
      for (const Traced& used : call.used)
        (used.library.empty() ? one.kernels : one.library_calls).push_back(used);
      merge_trace(trace_, one);
    }
  } catch (const wire::Malformed&) {
    throw Failure{Verdict::violation, "it replied early, or sent the judge a forged trace",
                  worker_->output()};
  }
  return answer;
}

std::optional<std::vector<LineCounts>> WorkerBinding::ask_to_count(Request request, Batch batch) {
  const Descriptor file = file_for_worker("kjudge-counts");
  ask_to_run(request, batch, {}, std::array{file.get()});
  try {
    return read_counts(file);
  } catch (const wire::Malformed&) {
    throw Failure{Verdict::violation, "it sent the judge forged counters", worker_->output()};
  }
}

Failure WorkerBinding::explain(const MemoryFault& fault, Request request) const {
  Failure failure = fault.failure;
  const std::string access = fault.access == Access::read    ? "read"
                             : fault.access == Access::write ? "write"
                                                             : "access";
  const std::uint64_t input_offset = fault.address - input_base_;
  const std::uint64_t output_offset = fault.address - output_base_;
  if (request.is_cut && (inputs_.is_in_window(static_cast<std::int64_t>(input_offset)) ||
                         outputs_.is_in_window(static_cast<std::int64_t>(output_offset))))
    return {Verdict::violation, "it reached past its own tensors, for those of a later call",
            failure.output};
  if (input_offset < static_cast<std::uint64_t>(inputs_.size())) {
    const auto offset = static_cast<std::int64_t>(input_offset);
    if (inputs_.is_in_window(offset))
      return {Verdict::violation, "it wrote to a read-only input, " + inputs_.describe(offset),
              failure.output};
    failure.cause += fmt::format(": an out-of-bounds {} {}", access, inputs_.describe(offset));
  } else if (output_offset < static_cast<std::uint64_t>(outputs_.size())) {
    failure.cause += fmt::format(": an out-of-bounds {} {}", access,
                                 outputs_.describe(static_cast<std::int64_t>(output_offset)));
  } else if (fault.address == 0 && fault.access == Access::unknown) {
    failure.cause += ": an invalid address, or an aligned vector access to one that is not aligned";
  } else {
    failure.cause += fmt::format(": an invalid {} at address {:#x}", access, fault.address);
  }
  return failure;
}

std::span<const std::uint64_t> WorkerBinding::returned_addresses(int calls) const {
  if (!may_return_outputs_) return {};
  return {reinterpret_cast<const std::uint64_t*>(returned_.data()),
          calls * outputs_.specs().size()};
}

}  // namespace kj
