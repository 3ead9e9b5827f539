// The arena for solutions that run in one process on this machine.
#include <algorithm>

#include "engine/backends/ranks/rank_executor.hpp"
#include "engine/execution/backend.hpp"
#include "engine/process/worker_binding.hpp"
#include "engine/verify/answers.hpp"
#include "engine/verify/precision.hpp"
#include "model/formats/saving.hpp"
#include "model/tensors/inputs.hpp"

namespace kj {
namespace {

class LocalArena final : public Arena {
 public:
  LocalArena(const ArenaPlan& plan, WorkerPool& pool)
      : plan_(plan),
        pool_(pool),
        maker_(plan.task, pool.settings().seed),
        inputs_(Role::input, plan.task.input_specs(), plan.slots, plan.placement) {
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

  std::unique_ptr<Contestant> enter(const Solution& solution, int worker) override;

 private:
  friend class LocalContestant;

  void restore_inputs() { maker_.fill(inputs_, static_cast<int>(answers_.size()), label_); }

  [[nodiscard]] Answers answers_for(int slot, std::int64_t spots, Noise where) const {
    return {plan_.task.outputs, references_for(plan_.task, maker_.item(), inputs_.tensors(slot)),
            spots, where, plan_.task.expect};
  }

  ArenaPlan plan_;
  WorkerPool& pool_;
  InputMaker maker_;
  Buffers inputs_;
  std::string label_;
  std::vector<Answers> answers_;
};

class LocalContestant final : public Contestant {
 public:
  LocalContestant(LocalArena& arena, const Solution& solution, int worker)
      : arena_(arena),
        solution_(solution),
        seat_(arena.pool_.get(*arena.plan_.task.problem, solution, worker),
              {arena.plan_.task.item.attrs, arena.inputs_, arena.plan_.task.outputs,
               arena.plan_.slots, arena.plan_.placement, solution.language == Language::python,
               solution.compiles},
              arena.pool_.settings()) {
    try {
      seat_.prepare();
    } catch (const Failure&) {
      seat_.release();
      throw;
    }
  }

  Sample sample(Batch batch) override {
    try {
      return checked_sample(batch);
    } catch (const Failure&) {
      // The other solutions are still to run on them.
      if (!seals_hold()) arena_.restore_inputs();
      throw;
    }
  }

  void check_whole(int calls) override {
    for (int slot = 0; slot < calls; ++slot) {
      if (!arena_.answers_[slot].is_whole())
        compare(arena_.answers_for(slot, every_element, Noise(0)), slot);
    }
  }

  Usage finish() override {
    seat_.release();
    return seat_.usage();
  }

 private:
  Sample checked_sample(Batch batch) {
    const int calls = batch.calls;
    seat_.get_ready(batch, arena_.maker_.secret("poison " + arena_.label_));
    Sample sample = seat_.run(batch, arena_.maker_.secret("glimpse " + arena_.label_));
    seat_.collect(calls);
    save_if_asked();
    for (int slot = 0; slot < calls; ++slot)
      sample.error_ratio = std::max(sample.error_ratio, compare(arena_.answers_[slot], slot));
    // The outputs count only if nothing could have gone on writing them after the clock stopped.
    seat_.worker().require_idle();
    return sample;
  }

  void save_if_asked() const {
    const std::string& folder = arena_.pool_.settings().save_outputs;
    if (folder.empty() || arena_.label_ != check_label("")) return;
    const Task& task = arena_.plan_.task;
    const std::string stem = saved_stem(folder, task, solution_.name);
    save_tensors(stem + ".output", seat_.outputs().tensors(0));
    if (!std::ranges::all_of(task.item.inputs, &Input::is_given))
      save_tensors(stem + ".input", arena_.inputs_.tensors(0));
  }

  std::optional<double> compare(const Answers& answers, int slot) {
    try {
      return answers.compare(seat_.outputs(), slot);
    } catch (Failure& failure) {
      failure.output = seat_.worker().output();
      throw;
    }
  }

  LocalArena& arena_;
  const Solution& solution_;
  Seat seat_;
};

std::unique_ptr<Contestant> LocalArena::enter(const Solution& solution, int worker) {
  return std::make_unique<LocalContestant>(*this, solution, worker);
}

}  // namespace

std::unique_ptr<Arena> make_arena(const ArenaPlan& plan, WorkerPool& pool) {
  if (plan.task.problem->distribution) return ranks::make_rank_arena(plan, pool);
  return std::make_unique<LocalArena>(plan, pool);
}

}  // namespace kj
