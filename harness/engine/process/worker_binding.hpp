// One worker set up on one case: its own outputs, and the steps of a sample.
#pragma once

#include <memory>

#include "engine/process/worker.hpp"
#include "model/reports/result.hpp"
#include "model/tensors/buffers.hpp"
#include "model/types/sample.hpp"

namespace kj {

/// What a worker needs to find `inputs` and `outputs` in their memory.
Setup describe_setup(const Attrs& attrs, const Buffers& inputs, const Buffers& outputs, int slots,
                     int threads, CallRules rules);

/// Gives each output that is updated in place the values of its input.
void refresh_in_place(std::span<const int> in_place, Tensors inputs, Tensors outputs);

/// The steps that every device shares. A back end adds the rest. Every function may throw a
/// Failure.
class WorkerBinding {
 public:
  struct Plan {
    const Solution& solution;
    const Attrs& attrs;
    const Buffers& inputs;  ///< Must outlive the binding.
    std::vector<TensorSpec> outputs;
    int slots;
    Alignment alignment;
    CallRules rules{};
    bool is_new_case = true;  ///< To this worker, whose first calls may then compile.
  };

  /// Has the worker map the memory.
  WorkerBinding(std::shared_ptr<Worker> worker, const Plan& plan, Settings settings);
  virtual ~WorkerBinding() = default;

  virtual void prepare();
  /// Poisons or refreshes the outputs of the batch's slots, and applies the cache rule to their
  /// tensors.
  void get_ready(Batch batch, Noise poison);
  /// The time for the batch. `where` chooses the places at which the outputs must be finished by
  /// then.
  virtual Sample run(Batch batch, Noise where) = 0;
  /// Fetches the outputs, and checks the canaries.
  void collect(int calls);
  /// Frees the worker for another case, if it is alive.
  void release();

  [[nodiscard]] const Buffers& outputs() const { return outputs_; }
  [[nodiscard]] Worker& worker() const { return *worker_; }
  [[nodiscard]] Usage usage() const { return usage_; }
  [[nodiscard]] const std::optional<CallTrace>& trace() const { return trace_; }
  /// True until the first batch has been collected, for a solution that may compile in a call.
  [[nodiscard]] bool may_compile() const { return may_compile_; }

 protected:
  /// Puts the batch's tensors where the solution will find them, under the cache rule.
  virtual void place_tensors(Batch batch) = 0;
  /// Brings what the first `calls` calls wrote or returned into outputs().
  virtual void fetch_outputs(int calls) = 0;

  Worker::Answer ask(Request request, std::span<const int> files = {},
                     const OutputSnapshot& outputs = {});
  /// The same for Step::run. If the batch is traced, it adds to trace().
  Worker::Answer ask_to_run(Request request, Batch batch, const OutputSnapshot& outputs = {},
                            std::span<const int> more_files = {});
  /// Runs a batch that is counted, and gives the counts.
  std::optional<std::vector<LineCounts>> ask_to_count(Request request, Batch batch);
  /// In the worker, slot by slot; 0 for an output that was not returned. Empty unless it may be.
  [[nodiscard]] std::span<const std::uint64_t> returned_addresses(int calls) const;

  std::shared_ptr<Worker> worker_;
  Settings settings_;
  const Buffers& inputs_;
  Buffers outputs_;
  bool may_return_outputs_;  ///< As a Python solution may, instead of filling those it is given.
  std::uint64_t output_base_ = 0;

 private:
  [[nodiscard]] TimeLimit timeout_for(Request request) const;
  [[nodiscard]] Failure explain(const MemoryFault& fault, Request request) const;

  bool may_compile_;
  bool sees_launches_;
  std::vector<int> in_place_;
  Mapping returned_;
  std::uint64_t input_base_ = 0;
  std::int64_t resident_before_bytes_ = 0;
  Usage usage_;
  std::optional<CallTrace> trace_;
  std::uint64_t inputs_fingerprint_ = 0;  ///< Only where seals do not hold.
};

}  // namespace kj
