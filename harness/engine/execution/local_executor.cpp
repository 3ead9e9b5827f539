// The executor for solutions that run in one process on this machine.
#include <algorithm>
#include <set>

#include "base/system/clock.hpp"
#include "engine/execution/backend.hpp"
#include "engine/execution/executor.hpp"
#include "engine/execution/kept_answers.hpp"
#include "engine/process/worker_binding.hpp"
#include "model/formats/saving.hpp"
#include "model/types/suite.hpp"

namespace kj {
namespace {

// A first call that takes longer may have compiled, and is made again.
constexpr double least_compile_s = 0.5;

class LocalExecutor final : public Executor {
 public:
  LocalExecutor(const ExecutorPlan& plan, WorkerPool& pool) : plan_(plan), pool_(pool) {}

  void load(const Content& content) override {
    content_ = content;
    spots_ = content.check_whole ? every_element
                                 : affordable_spots(plan_.task, content.calls, content.spot_share);
    const auto fill = [this](const std::shared_ptr<CaseData>& data) {
      data_ = data;
      data->checks.clear();
      data->maker.use_fill(content_.fill);
      restore_inputs();
      for (int slot = 0; slot < content_.calls && !checks_one_call(); ++slot) check_of(slot);
    };
    if (auto kept = KeptAnswers::find_or_make(plan_, pool_.settings().seed, content, fill)) {
      data_ = std::move(kept);
    } else {
      fill(own_data());
    }
  }

  std::unique_ptr<PreparedSolution> enter(const Solution& solution, int worker) override;

 private:
  friend class LocalSolution;

  const std::shared_ptr<CaseData>& own_data() {
    if (!own_data_) own_data_ = std::make_shared<CaseData>(plan_, pool_.settings().seed);
    return own_data_;
  }

  std::unique_ptr<WorkerBinding> bind(const Solution& solution, int worker) {
    if (!data_) data_ = own_data();
    const Task& task = plan_.task;
    const std::shared_ptr<Worker> process = pool_.get(*task.problem, solution, worker);
    const bool is_new_case = entered_.insert(process->id()).second;
    const CallRules rules{task.in_place, task.problem->weights, data_->maker.random_seed(),
                          is_new_case && task.is_timed()};
    const Backend& backend = backend_for(*task.problem, solution.device);
    Settings settings = pool_.settings();
    settings.timeout_s *= backend.patience(task);
    return backend.bind(process,
                        {solution, task.item.attrs, data_->inputs, task.outputs, plan_.slots,
                         plan_.alignment, rules, is_new_case},
                        settings);
  }

  void restore_inputs() { data_->maker.fill(data_->inputs, content_.calls, content_.label); }

  [[nodiscard]] Noise secret(const std::string& purpose) const {
    return data_->maker.secret(purpose + " " + content_.label);
  }

  // Deriving bounds for each call of a timed batch would take many times as long as the batch.
  [[nodiscard]] bool checks_one_call() const {
    return !content_.check_whole &&
           is_judged_by(*plan_.task.problem, Verifier::Method::derived_bounds);
  }

  [[nodiscard]] CallCheck::Plan plan_for(int slot) const {
    const bool is_first = content_.check_whole && content_.fill.empty() && slot == 0;
    return {spots_, secret("spots").stream(slot), is_first ? Effort::thorough : Effort::quick};
  }

  const CallCheck& check_of(int slot) {
    CallCheck::Plan plan = plan_for(slot);
    if (checks_one_call()) plan.spots = every_element;
    return data_->checks
        .try_emplace(slot, data_->task, data_->maker, data_->inputs.tensors(slot), plan)
        .first->second;
  }

  std::optional<double> compare(const Buffers& outputs, int calls) {
    std::optional<double> worst;
    for (int slot = 0; slot < calls; ++slot) {
      if (checks_one_call() && slot != secret("checked call").below(0, calls)) {
        require_written(plan_.task, outputs, slot, plan_for(slot));
      } else {
        worst = std::max(worst, check_of(slot).compare(outputs, slot));
      }
    }
    return worst;
  }

  void compare_whole(const Buffers& outputs, int calls) const {
    for (const auto& [slot, check] : data_->checks) {
      if (slot < calls && !check.is_whole())
        std::ignore = CallCheck(plan_.task, data_->maker, data_->inputs.tensors(slot),
                                {.effort = Effort::quick})
                          .compare(outputs, slot);
    }
  }

  ExecutorPlan plan_;
  WorkerPool& pool_;
  std::shared_ptr<CaseData> own_data_;
  std::shared_ptr<CaseData> data_;  // Its own, or what is kept.
  Content content_;
  std::int64_t spots_ = 0;
  std::set<pid_t> entered_;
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
      const bool may_compile = binding_->may_compile() && batch.calls > 0;
      Sample first = checked_sample(batch);
      const double first_s = run_s_;
      if (!may_compile || first_s < std::min(least_compile_s, executor_.pool_.settings().timeout_s))
        return first;
      Sample second = checked_sample(batch);
      if (first_s - run_s_ >= std::max(least_compile_s, run_s_)) compile_s_ = first_s - run_s_;
      return second;
    } catch (const Failure&) {
      // The other solutions are still to run on them.
      if (!seals_hold()) executor_.restore_inputs();
      throw;
    }
  }

  void check_whole(int calls) override {
    with_its_output([&] { executor_.compare_whole(binding_->outputs(), calls); });
  }

  [[nodiscard]] std::optional<CallTrace> trace() const override { return binding_->trace(); }

  Usage finish() override {
    binding_->release();
    Usage usage = binding_->usage();
    usage.compile_s = compile_s_;
    return usage;
  }

 private:
  Sample checked_sample(Batch batch) {
    const int calls = batch.calls;
    binding_->get_ready(batch, executor_.secret("poison"));
    const double start_s = now_s();
    Sample sample = binding_->run(batch, executor_.secret("snapshot"));
    run_s_ = now_s() - start_s;
    binding_->collect(calls);
    save_if_asked();
    apply_suite_rule(calls);
    with_its_output([&] { sample.error_ratio = executor_.compare(binding_->outputs(), calls); });
    // The outputs count only if nothing could have gone on writing them after the clock stopped.
    binding_->worker().require_idle();
    return sample;
  }

  void apply_suite_rule(int calls) {
    const Task& task = executor_.plan_.task;
    if (as_suite(*task.problem) == nullptr || executor_.content_.label != check_label("") ||
        std::ranges::count(task.item.inputs, suite_fill, &Input::fill) <
            std::ssize(task.item.inputs))
      return;
    std::optional<std::string> objection;
    for (int slot = 0; slot < calls && !objection; ++slot)
      objection = task.problem->verifier->objection(
          task.item, executor_.data_->inputs.tensors(slot), binding_->outputs().tensors(slot), 0);
    suite_rule = {!objection, objection.value_or("")};
  }

  void save_if_asked() const {
    const std::string& folder = executor_.pool_.settings().save_outputs;
    if (folder.empty() || executor_.content_.label != check_label("")) return;
    const Task& task = executor_.plan_.task;
    const std::string stem = saved_stem(folder, task, solution_.name);
    save_tensors(stem + ".output", binding_->outputs().tensors(0));
    if (!std::ranges::all_of(task.item.inputs, &Input::is_given))
      save_tensors(stem + ".input", executor_.data_->inputs.tensors(0));
  }

  template <class Comparison>
  void with_its_output(const Comparison& comparison) {
    try {
      comparison();
    } catch (Failure& failure) {
      failure.output = binding_->worker().output();
      throw;
    }
  }

  LocalExecutor& executor_;
  const Solution& solution_;
  std::unique_ptr<WorkerBinding> binding_;
  double run_s_ = 0;  // Of the last batch, by the judge's clock.
  double compile_s_ = 0;
};

std::unique_ptr<PreparedSolution> LocalExecutor::enter(const Solution& solution, int worker) {
  return std::make_unique<LocalSolution>(*this, solution, worker);
}

}  // namespace

std::unique_ptr<Executor> Backend::open(const ExecutorPlan& plan, WorkerPool& pool) const {
  return std::make_unique<LocalExecutor>(plan, pool);
}

}  // namespace kj
