#include "engine/agent/agent.hpp"

#include <cstring>
#include <thread>

#include "base/system/clock.hpp"
#include "base/system/interrupt.hpp"
#include "catalog/problems/problems.hpp"
#include "engine/backends/cpu/backend.hpp"
#include "engine/backends/ranks/blame.hpp"
#include "engine/process/loading.hpp"
#include "model/formats/saving.hpp"

namespace kj::ranks {
namespace {

// Loading includes MPI_Init, which waits for the slowest host.
constexpr double least_load_timeout_s = 30;

// The solution can write to the counters, so a text there need not end.
template <std::size_t size>
std::string text_of(const std::array<char, size>& text) {
  return {text.data(), strnlen(text.data(), size)};
}

// A sleep ends late, so the last stretch is spent awake.
void wait_until(double time_s) {
  std::this_thread::sleep_for(std::chrono::duration<double>(time_s - now_s() - 200e-6));
  while (now_s() < time_s) std::this_thread::yield();
}

}  // namespace

Agent::Agent(int rank, std::map<std::string, std::string> variables, fs::path shared_folder)
    : rank_(rank),
      shared_folder_(std::move(shared_folder)),
      variables_(std::move(variables)),
      counters_file_(make_shared_file("kjudge-mpi-counters", sizeof(MpiCounters))),
      counters_memory_(counters_file_.get(), sizeof(MpiCounters), PROT_READ | PROT_WRITE) {}

Answer Agent::obey(const Order& order) {
  Answer answer;
  counters() = {};
  try {
    std::visit([&](const auto& held) { this->carry_out(held, answer); }, order);
  } catch (Failure& failure) {
    explain(failure);
    answer.failure = failure;
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    answer.error = error.what();
  }
  answer.has_worker = worker_ && worker_->is_alive();
  answer.activity = activity();
  return answer;
}

void Agent::carry_out(const order::Start& start, Answer& /*answer*/) {
  start_ = start;
  Solution& solution = start_.solution;
  for (const fs::path& path : {solution.loadable, solution.interpreter}) {
    if (path.empty() || fs::exists(path)) continue;
    throw Failure{.verdict = Verdict::skipped,
                  .cause = path.string() + " is missing (all hosts must see it at that path)",
                  .at_load = true};
  }
  set_affinity(start.settings.cpus);
  solution.environment.merge(variables_);
  Settings patient = start.settings;
  patient.timeout_s = std::max(patient.timeout_s, least_load_timeout_s);
  if (patient.sandbox) {
    Sandbox sandbox = *patient.sandbox;
    sandbox.scratch_parent = shared_folder_;
    sandbox.writable.push_back(shared_folder_);
    patient.sandbox = std::make_shared<const Sandbox>(std::move(sandbox));
  }
  worker_ = start_worker(load_plugin(start.problem), solution, patient, counters_file_.get());
}

void Agent::carry_out(const order::Open& open, Answer& /*answer*/) {
  binding_.reset();
  shard_.emplace(load_plugin(start_.problem), open, start_.settings, rank_);
  slots_ = open.slots;
  alignment_ = open.alignment;
  // No rank allocates until all have asked.
  require_memory(shard_->needed_bytes() * slots_ * start_.ranks_on_machine);
}

void Agent::carry_out(const order::SetUp& /*set_up*/, Answer& /*answer*/) {
  const Task& task = shard_->task();
  binding_ = backend_for(*task.problem, start_.solution.device)
                 .bind(worker_,
                       {start_.solution,
                        task.item.attrs,
                        shard_->allocate_inputs(slots_, alignment_),
                        shard_->output_specs(),
                        slots_,
                        alignment_,
                        {.recompiles = task.is_timed()}},
                       start_.settings);
}

void Agent::carry_out(const order::Prepare& /*prepare*/, Answer& /*answer*/) {
  binding_->prepare();
}

void Agent::carry_out(const order::Ready& ready, Answer& /*answer*/) {
  batch_ = ready.batch;
  label_ = ready.content.label;
  shard_->fill(ready.content);
  binding_->get_ready(batch_, shard_->secret("poison " + ready.content.label));
}

void Agent::carry_out(const order::Run& run, Answer& answer) {
  const Noise where = shard_->secret("snapshot " + label_);
  const double at_s = run.at_s.value_or(now_s() + run.after_s);
  wait_until(at_s);
  answer.late_s = now_s() - at_s;
  answer.sample = binding_->run(batch_, where);
  answer.trace = binding_->trace();
}

void Agent::carry_out(const order::Check& check, Answer& answer) {
  if (!check.is_whole) binding_->collect(batch_.calls);
  if (const std::string& folder = start_.settings.save_outputs;
      !folder.empty() && label_ == check_label("")) {
    const std::string stem = saved_stem(folder, shard_->task(), start_.solution.name);
    save_tensors(stem + ".rank" + std::to_string(rank_) + ".output",
                 binding_->outputs().tensors(0));
  }
  answer.sample.error_ratio = shard_->check(binding_->outputs(), check.is_whole);
  worker_->require_idle();
}

void Agent::carry_out(const order::Release& /*release*/, Answer& answer) {
  if (binding_) {
    binding_->release();
    answer.usage = binding_->usage();
  }
  binding_.reset();
  shard_.reset();
}

void Agent::carry_out(const order::Measure& measure, Answer& answer) {
  if (measure.settings.cpus.empty()) return;
  std::vector<Ceilings> known;
  answer.ceilings = cpu_ceilings(measure.case_bytes, measure.settings, known);
}

Activity Agent::activity() const {
  const MpiCounters& seen = counters();
  return {seen.has_returned != 0,       text_of(seen.call), seen.bytes_sent,
          seen.messages_sent,           seen.collectives,   seen.collectives_hash,
          text_of(seen.last_collective)};
}

void Agent::explain(Failure& failure) const {
  if (failure.output.empty() && worker_) failure.output = worker_->output();
  if (counters().is_starting != 0) {
    failure.verdict = Verdict::skipped;
    failure.cause =
        "MPI did not start" + gist_of(failure.output.empty() ? failure.cause : failure.output);
  }
  if (failure.verdict != Verdict::crash) return;
  if (const std::string words = text_of(counters().last_words); !words.empty()) {
    failure.cause = words;
  } else if (const std::string call = text_of(counters().call); !call.empty()) {
    failure.cause += ", in " + call;
  }
}

}  // namespace kj::ranks
