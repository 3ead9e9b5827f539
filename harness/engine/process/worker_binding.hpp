// One worker set up on one case: its own outputs, and the steps of a sample.
#pragma once

#include <memory>

#include "engine/process/worker.hpp"
#include "model/reports/report.hpp"
#include "model/tensors/buffers.hpp"
#include "model/types/sample.hpp"

namespace kj {

/// What a worker needs to find `inputs` and `outputs` in their memory.
Setup describe_setup(const Attrs& attrs, const Buffers& inputs, const Buffers& outputs, int slots,
                     int threads);

/// Every function may throw a Failure.
class WorkerBinding {
 public:
  struct Plan {
    const Attrs& attrs;
    const Buffers& inputs;  ///< Must outlive the binding.
    std::vector<TensorSpec> outputs;
    int slots;
    Alignment alignment;
    bool may_return_outputs;  ///< As a Python solution may, instead of filling those it is given.
    bool compiles = false;    ///< See Solution.
  };

  /// Has the worker map the memory.
  WorkerBinding(std::shared_ptr<Worker> worker, const Plan& plan, Settings settings);

  void prepare();
  /// Poisons the outputs of the batch's slots, and applies the cache rule to their tensors.
  void get_ready(Batch batch, Noise poison);
  /// The time for the batch: the judge's, or on a device that of its events.
  /// `where` chooses the places at which the outputs must be finished by then.
  Sample run(Batch batch, Noise where);
  /// Fetches the outputs that were returned, and checks the canaries.
  void collect(int calls);
  /// Frees the worker for another case, if it is alive.
  void release();

  [[nodiscard]] const Buffers& outputs() const { return outputs_; }
  [[nodiscard]] Worker& worker() const { return *worker_; }
  [[nodiscard]] Usage usage() const { return usage_; }

 private:
  Worker::Answer ask(Request request, std::span<const int> files = {},
                     const OutputSnapshot& outputs = {});
  [[nodiscard]] double timeout_for(Request request) const;
  [[nodiscard]] Request run_on_device(Batch batch) const;
  [[nodiscard]] Failure explain(const MemoryFault& fault, Request request) const;
  [[nodiscard]] std::span<const std::uint64_t> returned_addresses(int calls) const;
  void fetch_returned(int calls);

  std::shared_ptr<Worker> worker_;
  Settings settings_;
  const Buffers& inputs_;
  Buffers outputs_;
  bool may_return_outputs_;
  bool compiles_;
  Mapping returned_;
  std::uint64_t input_base_ = 0;
  std::uint64_t output_base_ = 0;
  std::int64_t resident_before_bytes_ = 0;
  Usage usage_;
  double hand_over_s_ = 0;                ///< On a GPU.
  std::uint64_t inputs_fingerprint_ = 0;  ///< Only where seals do not hold.
  bool has_run_ = false;
};

}  // namespace kj
