// The executor for solutions that run in one process on this machine.
#include <algorithm>

#include "engine/execution/backend.hpp"
#include "engine/execution/executor.hpp"
#include "engine/process/worker_binding.hpp"
#include "engine/verify/answers.hpp"
#include "engine/verify/precision.hpp"
#include "model/formats/saving.hpp"
#include "model/tensors/inputs.hpp"

namespace kj {
namespace {

class LocalExecutor final : public Executor {
 public:
  LocalExecutor(const ExecutorPlan& plan, WorkerPool& pool)
      : plan_(plan),
        pool_(pool),
        maker_(plan.task, pool.settings().seed),
        inputs_(TensorRole::input, plan.task.input_specs(), plan.slots, plan.alignment) {
    inputs_.poison(plan.slots, maker_.secret("gaps"));
  }

  void load(const Content& content) override {
    answers_.clear();
    label_ = content.label;
    maker_.use_fill(content.fill);
    maker_.fill(inputs_, content.calls, label_);
    const std::int64_t spots =
        content.check_whole ? every_element
                            : affordable_spots(plan_.task, content.calls, content.spot_share);
    const Noise where = maker_.secret("spots " + label_);
    for (int slot = 0; slot < content.calls; ++slot)
      answers_.push_back(answers_for(slot, spots, where.stream(slot)));
  }

  std::unique_ptr<PreparedSolution> enter(const Solution& solution, int worker) override;

 private:
  friend class LocalSolution;

  std::unique_ptr<WorkerBinding> bind(const Solution& solution, int worker) {
    const Task& task = plan_.task;
    return backend_for(*task.problem, solution.device)
        .bind(pool_.get(*task.problem, solution, worker),
              {solution, task.item.attrs, inputs_, task.outputs, plan_.slots, plan_.alignment},
              pool_.settings());
  }

  void restore_inputs() { maker_.fill(inputs_, static_cast<int>(answers_.size()), label_); }

  [[nodiscard]] Answers answers_for(int slot, std::int64_t spots, Noise where) const {
    return {plan_.task.outputs, references_for(plan_.task, maker_.item(), inputs_.tensors(slot)),
            spots, where, plan_.task.expect};
  }

  ExecutorPlan plan_;
  WorkerPool& pool_;
  InputMaker maker_;
  Buffers inputs_;
  std::string label_;
  std::vector<Answers> answers_;
};

class LocalSolution final : public PreparedSolution {
 public:
  LocalSolution(LocalExecutor& executor, const Solution& solution, int worker)
      : executor_(executor), solution_(solution), binding_(executor.bind(solution, worker)) {
    try {
      binding_->prepare();
    } catch (const Failure&) {
      binding_->release();
      throw;
    }
  }

  Sample sample(Batch batch) override {
    try {
      return checked_sample(batch);
    } catch (const Failure&) {
      // The other solutions are still to run on them.
      if (!seals_hold()) executor_.restore_inputs();
      throw;
    }
  }

  void check_whole(int calls) override {
    for (int slot = 0; slot < calls; ++slot) {
      if (!executor_.answers_[slot].is_whole())
        compare(executor_.answers_for(slot, every_element, Noise(0)), slot);
    }
  }

  Usage finish() override {
    binding_->release();
    return binding_->usage();
  }

 private:
  Sample checked_sample(Batch batch) {
    const int calls = batch.calls;
    binding_->get_ready(batch, executor_.maker_.secret("poison " + executor_.label_));
    Sample sample = binding_->run(batch, executor_.maker_.secret("snapshot " + executor_.label_));
    binding_->collect(calls);
    save_if_asked();
    for (int slot = 0; slot < calls; ++slot)
      sample.error_ratio = std::max(sample.error_ratio, compare(executor_.answers_[slot], slot));
    // The outputs count only if nothing could have gone on writing them after the clock stopped.
    binding_->worker().require_idle();
    return sample;
  }

  void save_if_asked() const {
    const std::string& folder = executor_.pool_.settings().save_outputs;
    if (folder.empty() || executor_.label_ != check_label("")) return;
    const Task& task = executor_.plan_.task;
    const std::string stem = saved_stem(folder, task, solution_.name);
    save_tensors(stem + ".output", binding_->outputs().tensors(0));
    if (!std::ranges::all_of(task.item.inputs, &Input::is_given))
      save_tensors(stem + ".input", executor_.inputs_.tensors(0));
  }

  std::optional<double> compare(const Answers& answers, int slot) {
    try {
      return answers.compare(binding_->outputs(), slot);
    } catch (Failure& failure) {
      failure.output = binding_->worker().output();
      throw;
    }
  }

  LocalExecutor& executor_;
  const Solution& solution_;
  std::unique_ptr<WorkerBinding> binding_;
};

std::unique_ptr<PreparedSolution> LocalExecutor::enter(const Solution& solution, int worker) {
  return std::make_unique<LocalSolution>(*this, solution, worker);
}

}  // namespace

std::unique_ptr<Executor> Backend::open(const ExecutorPlan& plan, WorkerPool& pool) const {
  return std::make_unique<LocalExecutor>(plan, pool);
}

}  // namespace kj
